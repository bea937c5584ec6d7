import QtQuick 2.15
import "../controls"
import "Router.js" as Router

Item {
    id: page

    readonly property int here: 119
    readonly property var places: [
        { name: qsTr("Office"), junction: 47 },
        { name: qsTr("Charger"), junction: 98 },
        { name: qsTr("Market"), junction: 55 }
    ].map(place => Object.assign(place, { route: Router.fastestRoute(here, place.junction) }))
    property int chosen: 0

    anchors.fill: parent
    clip: true

    MapView { y: -52; route: page.places[page.chosen].route.points }
    TurnCard { x: 16; y: 16 }

    Row {
        x: 16
        y: 488
        spacing: 10

        Repeater {
            model: page.places

            Destination {
                place: modelData
                checked: index === page.chosen
                onClicked: page.chosen = index
            }
        }
    }
}
