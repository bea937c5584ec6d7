import QtQuick 2.15
import "../style"

Rectangle {
    property real level: 0
    property alias fillColor: fill.color

    height: 6
    radius: 3
    color: Theme.control

    Rectangle {
        id: fill

        width: parent.width * Math.max(0, Math.min(1, parent.level))
        height: parent.height
        radius: parent.radius
        color: Theme.accent
    }
}
