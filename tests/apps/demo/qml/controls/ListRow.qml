import QtQuick 2.15
import "../style"

MouseArea {
    property alias title: titleLabel.text
    property alias detail: detailLabel.text
    property int indent: 0

    width: 480
    height: 56

    Label { id: titleLabel; x: parent.indent; y: 8 }
    Caption { id: detailLabel; x: parent.indent; y: 31 }
    Rectangle { y: 55; width: parent.width; height: 1; color: Theme.control }
}
