import QtQuick 2.15
import "../controls"
import "../style"

Row {
    id: selector

    property string gear: "D"

    spacing: 24

    Repeater {
        model: ["P", "R", "N", "D"]

        Label {
            text: modelData
            size: 30
            color: text === selector.gear ? Theme.accent : Theme.dimText
            font.bold: text === selector.gear
        }
    }
}
