import QtQuick 2.15

// Sets the source after the size, or the image would be decoded again for each change of size.
Item {
    id: picture

    property string name

    Image {
        Component.onCompleted: {
            sourceSize = Qt.size(picture.width, picture.height)
            source = Qt.binding(() => imageFolder + "/" + picture.name + ".png")
        }
    }
}
