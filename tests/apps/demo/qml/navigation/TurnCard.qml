import QtQuick 2.15
import "../controls"

Panel {
    width: 270
    height: 76

    Icon { x: 16; y: 16; name: "turn"; size: 44 }
    Label { x: 76; y: 12; text: "350 m"; size: 26; font.bold: true }
    Caption { x: 76; y: 46; text: qsTr("Right into Harbour Road"); size: 14 }
}
