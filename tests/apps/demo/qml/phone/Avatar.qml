import QtQuick 2.15
import "../controls"

Rectangle {
    id: avatar

    property string name

    width: 44
    height: 44
    radius: 22
    color: Qt.hsva(name.length % 7 / 7, 0.55, 0.6, 1)

    Label { anchors.centerIn: parent; text: avatar.name.split(" ").map(word => word[0]).join("") }
}
