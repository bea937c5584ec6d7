import QtQuick 2.15

// Stands in for the vehicle bus.
Timer {
    property int seconds: 0
    readonly property real speed: 86 + 14 * Math.sin(seconds / 6)
    readonly property real power: 42 + 35 * Math.cos(seconds / 6)
    readonly property real charge: 0.72
    readonly property real tripKm: 128.4 + seconds * 0.024
    readonly property real outsideCelsius: 17
    readonly property var tyreBar: [2.5, 2.5, 2.4, 2.1]
    readonly property var lamps: ["beam", "lane", "warning", "turn-right"]

    interval: 1000
    running: true
    repeat: true
    onTriggered: seconds++
}
