import QtQuick 2.15
import "../car"
import "../controls"

Item {
    id: cluster

    property Vehicle vehicle

    width: 680
    height: 640

    TellTales {
        anchors.horizontalCenter: parent.horizontalCenter
        y: 16
        lit: cluster.vehicle.lamps
    }

    Gauge { y: 90; maximum: 240; step: 20; unit: "km/h"; value: cluster.vehicle.speed }
    Gauge { x: 348; y: 90; maximum: 200; step: 25; unit: "kW"; value: cluster.vehicle.power }
    SpeedLimit { x: 136; y: 440; limit: 100 }
    GearSelector { x: 434; y: 452 }
    TripComputer { y: 530; vehicle: cluster.vehicle }
}
