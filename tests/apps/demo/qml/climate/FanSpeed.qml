import QtQuick 2.15
import "../style"

Row {
    id: fan

    property int level: 3

    spacing: 4

    Repeater {
        model: 6

        Rectangle {
            width: 42
            height: 18
            radius: 4
            color: index < fan.level ? Theme.accent : Theme.control

            MouseArea { anchors.fill: parent; onClicked: fan.level = index + 1 }
        }
    }
}
