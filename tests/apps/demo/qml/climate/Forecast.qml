import QtQuick 2.15
import "../controls"

Row {
    spacing: 30
    padding: 10

    Repeater {
        model: [17, 19, 18, 15, 12]

        Readout { name: 14 + 2 * index + ":00"; value: modelData + "°" }
    }
}
