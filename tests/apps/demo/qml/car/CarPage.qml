import QtQuick 2.15
import "../controls"

Page {
    id: page

    property Vehicle vehicle

    title: qsTr("Vehicle")

    Picture { x: 170; y: 50; width: 180; height: 330; name: "car-top" }

    Repeater {
        model: page.vehicle.tyreBar

        TyrePressure { x: index % 2 ? 370 : 50; y: index < 2 ? 110 : 270; bar: modelData }
    }

    EnergyChart { x: 20; y: 410 }
}
