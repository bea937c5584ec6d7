import QtQuick 2.15
import "../controls"

Page {
    title: qsTr("Contacts")

    ScrollColumn {
        Repeater {
            model: Contacts {}

            ContactRow { title: model.name; detail: model.number }
        }
    }
}
