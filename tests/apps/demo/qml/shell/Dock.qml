import QtQuick 2.15
import "../controls"

Row {
    id: dock

    property int current: 0

    spacing: 15

    Repeater {
        model: ["navigation", "music", "phone", "car", "settings"]

        IconButton {
            width: 92
            height: 60
            icon: modelData
            checked: index === dock.current
            onClicked: dock.current = index
        }
    }
}
