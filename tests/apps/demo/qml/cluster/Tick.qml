import QtQuick 2.15
import "../controls"
import "../style"

Item {
    id: tick

    property string label
    property bool lit

    anchors.fill: parent

    Rectangle {
        anchors.horizontalCenter: parent.horizontalCenter
        y: 10
        width: tick.label ? 3 : 2
        height: tick.label ? 18 : 9
        color: tick.lit ? Theme.accent : Theme.dimText
        antialiasing: true
    }

    Label {
        anchors.horizontalCenter: parent.horizontalCenter
        y: 37
        rotation: -tick.rotation
        text: tick.label
        size: 14
    }
}
