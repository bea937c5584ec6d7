import QtQuick 2.15
import "../car"
import "../controls"
import "../style"

Panel {
    id: trip

    property Vehicle vehicle

    width: 680
    height: 110

    Row {
        x: 24
        y: 18
        spacing: 72

        Readout { name: qsTr("Range"); value: Math.round(trip.vehicle.charge * 480) + " km" }
        Readout { name: qsTr("Battery"); value: Math.round(trip.vehicle.charge * 100) + "%" }
        Readout { name: qsTr("Trip"); value: trip.vehicle.tripKm.toFixed(1) + " km" }
        Readout { name: qsTr("Average"); value: "16.2 kWh/100 km" }
    }

    LevelBar { x: 24; y: 82; width: 632; level: trip.vehicle.charge; fillColor: Theme.good }
}
