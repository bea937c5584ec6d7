// A start of any length: it makes and drops items for as many milliseconds as its first argument says.
import QtQuick 2.15

Item {
    id: root
    width: 320
    height: 240

    Component {
        id: row

        Rectangle {
            property int number
            width: root.width
            height: label.height
            color: Qt.hsla(number % 100 / 100, 0.5, 0.5, 1)

            Text {
                id: label
                text: "Row " + parent.number
            }
        }
    }

    Component.onCompleted: {
        const words = Qt.application.arguments;
        const deadline = Date.now() + Number(words[1]);

        for (let number = 0; Date.now() < deadline; number++)
            row.createObject(null, { number: number });
    }
}
