import QtQuick 2.15
import "../controls"

Rectangle {
    property int limit

    width: 60
    height: 60
    radius: 30
    border { color: "#dc2626"; width: 6 }

    Label {
        anchors.centerIn: parent
        text: parent.limit
        color: "black"
        size: 19
        font.bold: true
    }
}
