import QtQuick 2.15

Panel {
    property alias title: heading.text

    anchors.fill: parent

    Label { id: heading; x: 20; y: 16; size: 22 }
}
