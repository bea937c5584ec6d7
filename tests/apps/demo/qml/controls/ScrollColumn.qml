import QtQuick 2.15

Flickable {
    default property alias rows: column.data

    anchors { fill: parent; margins: 20; topMargin: 60 }
    contentHeight: column.height
    clip: true

    Column { id: column; width: parent.width }
}
