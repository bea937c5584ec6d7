import QtQuick 2.15
import "car"
import "controls"
import "navigation"
import "media"
import "phone"
import "settings"

// A restless driver. Pages come and go, and a few small things outlive them, which is what
// fragments a heap. Every run takes the same steps, and one that falls behind catches up.
Item {
    id: churn

    property int steps: 0 // 0 for no end
    property int done: 0
    readonly property int stepMs: 500
    readonly property double begunMs: Date.now()
    property var pages: []
    property var notices: []
    readonly property list<Component> kinds: [
        Component { NavigationPage {} },
        Component { LibraryPage { player: mediaPlayer } },
        Component { PhonePage {} },
        Component { CarPage { vehicle: car } },
        Component { SettingsPage {} },
        Component {
            Page { Picture { name: "cover-" + pick(8); width: 200 + pick(300); height: width } }
        },
        Component {
            Page { ScrollColumn { Repeater { model: 10 + pick(100); ListRow { title: words() } } } }
        }
    ]
    // Inside an object, or bindings that draw a number would depend on the state.
    readonly property var random: ({ state: 1 })

    function pick(choices) {
        random.state = random.state * 48271 % 2147483647
        return random.state % choices
    }

    function words() {
        return "Exit " + pick(1000) + " ahead".repeat(1 + pick(8))
    }

    function keep(list, item, most) {
        list.push(item)
        if (list.length > most)
            list.splice(pick(most), 1)[0].destroy()
    }

    function step() {
        pages.forEach(page => page.visible = false)
        keep(pages, kinds[pick(kinds.length)].createObject(churn), 3)
        keep(notices, notice.createObject(churn, { title: words(), detail: words() }), 200)
        mediaPlayer.skip(1 + pick(5))
        done++
    }

    x: 720
    y: 56
    width: 520
    height: 560

    Component { id: notice; ListRow { visible: false } }

    // One step at a time, so that destroyed pages are really deleted between two.
    Timer {
        interval: churn.stepMs / 5
        repeat: true
        running: !churn.steps || churn.done < churn.steps
        onTriggered: {
            if (Date.now() - churn.begunMs >= (churn.done + 1) * churn.stepMs)
                churn.step()
        }
    }
}
