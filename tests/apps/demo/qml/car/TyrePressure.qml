import QtQuick 2.15
import "../controls"
import "../style"

Column {
    id: tyre

    property real bar

    spacing: 8

    Label { text: qsTr("%1 bar").arg(tyre.bar.toLocaleString(Qt.locale(), "f", 1)); size: 20 }

    LevelBar {
        width: 100
        level: tyre.bar / 3
        fillColor: tyre.bar < 2.2 ? Theme.alert : Theme.good
    }
}
