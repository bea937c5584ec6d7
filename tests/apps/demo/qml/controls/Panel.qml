import QtQuick 2.15
import "../style"

Rectangle {
    color: Theme.panel
    radius: 14
    border.color: Theme.control
}
