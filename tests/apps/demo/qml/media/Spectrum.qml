import QtQuick 2.15
import "../style"

Item {
    id: spectrum

    property int phase

    Repeater {
        model: 17

        Rectangle {
            x: index * 8
            y: -height
            width: 5
            height: 12 + (100 - 4 * index) * Math.abs(Math.sin(spectrum.phase + index * 0.7))
            radius: 2
            color: Qt.darker(Theme.accent, 1 + index / 16)
        }
    }
}
