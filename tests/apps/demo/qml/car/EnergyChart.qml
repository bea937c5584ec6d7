import QtQuick 2.15
import "../controls"
import "../style"

Item {
    width: 480
    height: 130

    Caption { text: qsTr("Consumption over the last 120 km") }

    Repeater {
        model: 120

        Rectangle {
            readonly property real kwh: 16 + 8 * Math.sin(index / 9) + 4 * Math.sin(index / 2)

            x: index * 4
            y: 130 - height
            width: 3
            height: kwh * 3.5
            color: kwh < 16 ? Theme.good : Theme.accent
        }
    }
}
