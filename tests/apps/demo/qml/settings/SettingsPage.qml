import QtQuick 2.15
import "../controls"

Page {
    title: qsTr("Settings")

    ScrollColumn {
        SettingsGroup {
            name: qsTr("Assistance")
            options: [qsTr("Lane keeping"), qsTr("Blind spot warning"), qsTr("Emergency braking"),
                      qsTr("Speed limit chime"), qsTr("Parking sensors"), qsTr("Fatigue alert")]
        }

        SettingsGroup {
            name: qsTr("Lights")
            options: [qsTr("Automatic high beam"), qsTr("Cornering lights"), qsTr("Ambient light"),
                      qsTr("Welcome light")]
        }

        SettingsGroup {
            name: qsTr("Doors")
            options: [qsTr("Lock when driving"), qsTr("Unlock on approach"), qsTr("Fold mirrors"),
                      qsTr("Child lock")]
        }
    }
}
