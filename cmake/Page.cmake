# The page's markup, style sheet and script, as the bytes of C arrays. No bundler is needed: the script's modules
# only declare things, under names that differ, so they are joined without their imports, and main.js comes last.
set(web ${PROJECT_SOURCE_DIR}/src/render/page/web)

function(embed name)
    set(joined "")
    foreach(source ${ARGN})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
        file(READ ${source} text)
        string(APPEND joined "${text}")
    endforeach()
    string(REGEX REPLACE "\nimport [^;]*;" "" joined "${joined}")
    string(REPLACE "\nexport " "\n" joined "${joined}")
    string(HEX "${joined}" hex)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
    file(CONFIGURE OUTPUT generated/page/${name}.inc CONTENT "${bytes}0\n")
endfunction()

file(GLOB modules CONFIGURE_DEPENDS ${web}/*.js)
list(REMOVE_ITEM modules ${web}/main.js)
embed(page.html ${web}/page.html)
embed(page.css ${web}/page.css ${web}/tables.css ${web}/nodes.css)
embed(page.js ${modules} ${web}/main.js)
set_source_files_properties(src/render/page/page.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
