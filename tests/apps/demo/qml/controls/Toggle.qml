import QtQuick 2.15
import "../style"

Rectangle {
    id: toggle

    property bool checked: false

    width: 48
    height: 26
    radius: 13
    color: Theme.control
    states: State {
        name: "on"
        when: toggle.checked

        PropertyChanges { target: toggle; color: Theme.selected }
        PropertyChanges { target: knob; x: 25 }
    }
    transitions: Transition { NumberAnimation { property: "x"; duration: 120 } }

    Rectangle { id: knob; x: 3; y: 3; width: 20; height: 20; radius: 10; color: Theme.text }
    MouseArea { anchors.fill: parent; onClicked: toggle.checked = !toggle.checked }
}
