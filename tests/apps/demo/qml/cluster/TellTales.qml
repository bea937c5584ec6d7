import QtQuick 2.15
import "../controls"

Row {
    id: tellTales

    property var lit: []

    spacing: 36

    Repeater {
        model: ["turn-left", "beam", "lane", "belt", "brake", "battery", "warning", "turn-right"]

        Icon { name: modelData; size: 36; opacity: tellTales.lit.includes(name) ? 1 : 0.18 }
    }
}
