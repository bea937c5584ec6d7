import QtQuick 2.15
import "../style"

Item {
    anchors.fill: parent

    Rectangle {
        anchors.horizontalCenter: parent.horizontalCenter
        y: 8
        width: 4
        height: 92
        radius: 2
        antialiasing: true
        gradient: Gradient {
            GradientStop { position: 0; color: Theme.alert }
            GradientStop { position: 1; color: "transparent" }
        }
    }
}
