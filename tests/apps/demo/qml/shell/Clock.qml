import QtQuick 2.15
import "../controls"

Label {
    id: clock

    property date now: new Date()

    text: Qt.formatTime(now, "hh:mm")
    size: 18
    font.bold: true

    Timer { interval: 10000; running: true; repeat: true; onTriggered: clock.now = new Date() }
}
