import QtQuick 2.15
import "../style"

Repeater {
    property var points

    model: points.slice(1).map((to, index) => ({ from: points[index], to: to }))

    Rectangle {
        x: Math.min(modelData.from.x, modelData.to.x) - 4
        y: Math.min(modelData.from.y, modelData.to.y) - 4
        width: Math.abs(modelData.from.x - modelData.to.x) + 8
        height: Math.abs(modelData.from.y - modelData.to.y) + 8
        radius: 4
        color: Theme.accent
    }
}
