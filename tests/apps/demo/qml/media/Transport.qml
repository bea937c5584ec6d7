import QtQuick 2.15
import "../controls"

Row {
    id: transport

    property Player player

    spacing: 24

    IconButton { icon: "previous"; onClicked: transport.player.skip(-1) }

    IconButton {
        icon: transport.player.running ? "pause" : "play"
        checked: true
        onClicked: transport.player.running = !transport.player.running
    }

    IconButton { icon: "next"; onClicked: transport.player.skip(1) }
}
