import QtQuick 2.15
import "../controls"
import "Catalog.js" as Catalog

Panel {
    id: card

    property Player player

    width: 320
    height: 300

    Picture { x: 20; y: 20; width: 130; height: 130; name: card.player.track.cover }
    Spectrum { x: 166; y: 150; phase: card.player.seconds }
    Label { x: 20; y: 162; text: card.player.track.title; size: 20 }
    Caption { x: 20; y: 190; text: card.player.track.artist }
    Caption { x: 300 - width; y: 190; text: Catalog.clock(card.player.seconds) }
    LevelBar { x: 20; y: 216; width: 280; level: card.player.seconds / card.player.track.seconds }
    Transport { anchors.horizontalCenter: parent.horizontalCenter; y: 240; player: card.player }
}
