import QtQuick 2.15
import "../style"

Label {
    size: 12
    color: Theme.dimText
}
