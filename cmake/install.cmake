# Once installed, they still find libraries that live outside the system's folders.
set_target_properties(yoke yoke_program ${yoke_modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# The modules that hold MUMPS lie beside the library.
set_property(TARGET yoke APPEND PROPERTY INSTALL_RPATH $ORIGIN)

if(SKBUILD)
  # A wheel holds no links, so the one file has the name that the loader asks for.
  set_target_properties(yoke PROPERTIES VERSION 0)
  install(TARGETS yoke LIBRARY DESTINATION yoke/lib NAMELINK_SKIP)
  install(TARGETS ${yoke_modules} LIBRARY DESTINATION yoke/lib)
  set_property(TARGET yoke_program APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS yoke_program DESTINATION yoke/bin)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET yoke_program APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libdir_from_bindir})
install(TARGETS yoke_program)
install(TARGETS ${yoke_modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS yoke EXPORT yoke INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/yoke TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/yoke)
install(EXPORT yoke NAMESPACE yoke:: FILE yoke-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/yoke-config.cmake.in package/yoke-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/yoke-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/yoke-config.cmake
  ${PROJECT_BINARY_DIR}/package/yoke-config-version.cmake DESTINATION ${package_dir})

# Paths start from the file's own place, so that the installed tree can be moved.
file(RELATIVE_PATH includedir_from_libdir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/yoke.pc.in package/yoke.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/yoke.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
