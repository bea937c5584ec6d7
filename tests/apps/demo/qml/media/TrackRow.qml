import QtQuick 2.15
import "../controls"
import "Catalog.js" as Catalog

ListRow {
    id: row

    property var track

    title: track.title
    detail: track.artist
    indent: 60

    Picture { y: 5; width: 46; height: 46; name: row.track.cover }
    Caption { x: row.width - width; y: 20; text: Catalog.clock(row.track.seconds) }
}
