import QtQuick 2.15
import "../car"
import "../controls"

Item {
    id: bar

    property Vehicle vehicle

    height: 56

    Label { y: 16; text: Qt.formatDate(new Date(), "dddd d MMMM"); size: 18 }

    Row {
        anchors.right: parent.right
        y: 16
        spacing: 24

        Icon { name: "signal"; size: 20 }
        Label { text: bar.vehicle.outsideCelsius + " °C"; size: 18 }
        Clock {}
    }
}
