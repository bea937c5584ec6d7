import QtQuick 2.15
import "../controls"

ListRow {
    id: row

    indent: 60

    Avatar { y: 6; name: row.title }
    IconButton { x: row.width - width; y: 6; icon: "phone" }
}
