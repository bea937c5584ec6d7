pragma Singleton
import QtQuick 2.15

QtObject {
    readonly property color text: "#e8eef7"
    readonly property color dimText: "#8496b3"
    readonly property color accent: "#4cc2ff"
    readonly property color good: "#4ade80"
    readonly property color alert: "#f87171"
    readonly property color panel: "#111a2c"
    readonly property color control: "#22314e"
    readonly property color selected: "#1f5f8f"
    readonly property string fontFamily: "DejaVu Sans"
    readonly property int gap: 16
}
