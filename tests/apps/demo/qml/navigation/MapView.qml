import QtQuick 2.15
import "../controls"

Item {
    id: map

    property var route
    readonly property int block: 56
    readonly property var points: route.map(at => Qt.point(at.column * block, at.row * block))
    readonly property point goal: points[points.length - 1]

    Grid {
        columns: 3

        Repeater {
            model: 9

            Picture { name: "tile-" + index; width: 4 * map.block; height: 4 * map.block }
        }
    }

    RouteLine { points: map.points }
    Icon { x: map.goal.x - 18; y: map.goal.y - 36; name: "pin"; size: 36 }

    IconButton {
        x: map.points[0].x - 22
        y: map.points[0].y - 22
        icon: "navigation"
        checked: true
    }
}
