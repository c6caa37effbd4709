set(MODULE_NAME EvidentialSeg)

set(MODULE_PYTHON_SCRIPTS
  EvidentialSeg.py
  EvidentialSegLib/__init__.py
  EvidentialSegLib/engine.py
  EvidentialSegLib/install/__init__.py
  EvidentialSegLib/install/bundle.py
  EvidentialSegLib/install/dependencies.py
  EvidentialSegLib/panel/__init__.py
  EvidentialSegLib/panel/annotate.py
  EvidentialSegLib/panel/cases.py
  EvidentialSegLib/panel/controls.py
  EvidentialSegLib/panel/curves.py
  EvidentialSegLib/panel/engine_box.py
  EvidentialSegLib/panel/export.py
  EvidentialSegLib/panel/gate.py
  EvidentialSegLib/panel/header.py
  EvidentialSegLib/panel/import_options.py
  EvidentialSegLib/panel/main.py
  EvidentialSegLib/panel/pickers.py
  EvidentialSegLib/panel/quality.py
  EvidentialSegLib/panel/review.py
  EvidentialSegLib/panel/segment_editor.py
  EvidentialSegLib/panel/suggested.py
  EvidentialSegLib/panel/train.py
  EvidentialSegLib/scene/__init__.py
  EvidentialSegLib/scene/annotation.py
  EvidentialSegLib/scene/folder.py
  EvidentialSegLib/scene/geometry.py
  EvidentialSegLib/scene/results.py
  EvidentialSegLib/scene/segments.py
  EvidentialSegLib/scene/stage.py
  EvidentialSegLib/scene/strays.py
  EvidentialSegLib/scene/views.py
  EvidentialSegLib/selftest.py
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES Resources/Icons/${MODULE_NAME}.png
  WITH_GENERIC_TESTS
  )

# The core's source and the engine's wheel go where the archive has them.
set(core_dir ${CMAKE_BINARY_DIR}/${Slicer_QTSCRIPTEDMODULES_LIB_DIR}/Resources/Core)
add_custom_target(${MODULE_NAME}Core ALL
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${core_dir}
  COMMAND ${PYTHON_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/../build_archive.py --core-only ${core_dir}
  VERBATIM
  )
install(
  DIRECTORY ${core_dir}
  DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}/Resources
  COMPONENT RuntimeLibraries
  )
