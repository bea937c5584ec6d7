import QtQuick 2.15

Column {
    property alias name: nameLabel.text
    property alias value: valueLabel.text

    spacing: 4

    Caption { id: nameLabel }
    Label { id: valueLabel; size: 20 }
}
