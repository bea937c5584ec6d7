import QtQuick 2.15
import "../style"

Rectangle {
    id: button

    property alias icon: glyph.name
    property bool checked: false

    signal clicked()

    width: 44
    height: 44
    radius: height / 2
    color: checked || area.pressed ? Theme.selected : Theme.control

    Behavior on color { ColorAnimation { duration: 120 } }

    Icon { id: glyph; anchors.centerIn: parent; size: button.height / 2 }
    MouseArea { id: area; anchors.fill: parent; onClicked: button.clicked() }
}
