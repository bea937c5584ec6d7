import QtQuick 2.15
import "../style"

Text {
    property int size: 16

    color: Theme.text
    textFormat: Text.PlainText
    font.family: Theme.fontFamily
    font.pixelSize: size
}
