import QtQuick 2.15
import "../controls"

Panel {
    width: 320
    height: 244

    Zone { x: 24; y: 18; name: qsTr("Driver"); celsius: 21.5 }
    Zone { x: 188; y: 18; name: qsTr("Passenger"); celsius: 20 }
    FanSpeed { x: 24; y: 148 }

    Row {
        x: 24
        y: 184
        spacing: 70

        IconButton { icon: "seat"; checked: true; onClicked: checked = !checked }
        IconButton { icon: "cool"; onClicked: checked = !checked }
        IconButton { icon: "seat"; onClicked: checked = !checked }
    }
}
