import QtQuick 2.15
import "../controls"

Column {
    id: group

    property string name
    property var options

    Repeater {
        model: group.options

        ListRow {
            title: modelData
            detail: group.name

            Toggle { x: parent.width - width; y: 15; checked: index % 3 !== 2 }
        }
    }
}
