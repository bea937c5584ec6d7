import QtQuick 2.15
import "../controls"

Column {
    id: zone

    property string name
    property real celsius

    spacing: 6

    Caption { text: zone.name }
    Label { text: zone.celsius.toFixed(1) + "°"; size: 36 }

    Row {
        spacing: 20

        IconButton { icon: "minus"; onClicked: zone.celsius = Math.max(16, zone.celsius - 0.5) }
        IconButton { icon: "plus"; onClicked: zone.celsius = Math.min(28, zone.celsius + 0.5) }
    }
}
