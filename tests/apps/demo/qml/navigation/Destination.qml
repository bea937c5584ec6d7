import QtQuick 2.15
import "../controls"
import "../style"

Panel {
    id: destination

    property var place
    property bool checked

    signal clicked()

    width: 156
    height: 56
    color: checked ? Theme.selected : Theme.panel

    Label { x: 16; y: 8; text: destination.place.name }
    Label { x: 16; y: 31; text: qsTr("%1 min").arg(destination.place.route.minutes); size: 12 }
    MouseArea { anchors.fill: parent; onClicked: destination.clicked() }
}
