import QtQuick 2.15
import "../controls"

Page {
    id: page

    property Player player

    title: qsTr("Music")

    ScrollColumn {
        Repeater {
            model: page.player.tracks

            TrackRow { track: modelData; onClicked: page.player.current = index }
        }
    }
}
