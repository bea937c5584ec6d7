import QtQuick 2.15
import "../controls"

Item {
    id: gauge

    property real value
    property int maximum
    property int step
    property string unit

    function angleOf(amount) {
        return -130 + 260 * amount / maximum
    }

    width: 332
    height: 332

    Picture { name: "dial"; width: gauge.width; height: gauge.height }

    Repeater {
        model: 5 * gauge.maximum / gauge.step + 1

        Tick {
            readonly property real amount: index * gauge.step / 5

            rotation: gauge.angleOf(amount)
            label: index % 5 ? "" : amount
            lit: amount <= gauge.value
        }
    }

    Needle { rotation: gauge.angleOf(gauge.value) }
    Label { anchors.centerIn: parent; text: Math.round(gauge.value); size: 56; font.bold: true }

    Caption {
        anchors.horizontalCenter: parent.horizontalCenter
        y: 204
        text: gauge.unit
        size: 16
    }
}
