import QtQuick 2.15
import "Catalog.js" as Catalog

Timer {
    readonly property var tracks: Catalog.tracks()
    readonly property var track: tracks[current]
    property int current: 0
    property int seconds: 64

    function skip(count) {
        current = (current + count + tracks.length) % tracks.length
    }

    interval: 1000
    running: true
    repeat: true
    onCurrentChanged: seconds = 0
    onTriggered: {
        if (++seconds >= track.seconds)
            skip(1)
    }
}
