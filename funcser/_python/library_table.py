"""The standard library's names that only some Pythons have, under the minor versions that do.

`f(word)` is a keyword that `f` takes, and `f(2)` a number of arguments.
Written by tools/write_library_table.py: do not edit.
"""

NAMES = {
    (10,): """
asyncio.base_events.BaseEventLoop.create_datagram_endpoint(reuse_address) asyncio.coroutine
asyncio.coroutines.CoroWrapper asyncio.coroutines.coroutine
asyncio.sslproto.SSLProtocol.data_received asyncio.sslproto._SSLPipe
asyncio.trsock.TransportSocket.accept asyncio.trsock.TransportSocket.bind
asyncio.trsock.TransportSocket.close asyncio.trsock.TransportSocket.connect
asyncio.trsock.TransportSocket.connect_ex asyncio.trsock.TransportSocket.detach
asyncio.trsock.TransportSocket.ioctl asyncio.trsock.TransportSocket.listen
asyncio.trsock.TransportSocket.makefile asyncio.trsock.TransportSocket.recv
asyncio.trsock.TransportSocket.recv_into asyncio.trsock.TransportSocket.recvfrom
asyncio.trsock.TransportSocket.recvfrom_into asyncio.trsock.TransportSocket.recvmsg
asyncio.trsock.TransportSocket.recvmsg_into asyncio.trsock.TransportSocket.send
asyncio.trsock.TransportSocket.sendall asyncio.trsock.TransportSocket.sendfile
asyncio.trsock.TransportSocket.sendmsg asyncio.trsock.TransportSocket.sendmsg_afalg
asyncio.trsock.TransportSocket.sendto asyncio.trsock.TransportSocket.set_inheritable
asyncio.trsock.TransportSocket.share binascii.a2b_hqx binascii.b2a_hqx binascii.rlecode_hqx
binascii.rledecode_hqx binhex ctypes.macholib.dyld.test_dyld_find
ctypes.macholib.dylib.test_dylib_info ctypes.macholib.framework.test_framework_info
email.contentmanager.maintype email.contentmanager.subtype email.quoprimime.c enum.auto.value
gettext.GNUTranslations.lgettext gettext.GNUTranslations.lngettext gettext.NullTranslations.lgettext
gettext.NullTranslations.lngettext gettext.NullTranslations.output_charset
gettext.NullTranslations.set_output_charset gettext.bind_textdomain_codeset gettext.install(3)
gettext.install(4) gettext.install(codeset) gettext.ldgettext gettext.ldngettext gettext.lgettext
gettext.lngettext gettext.translation(6) gettext.translation(codeset) http.cookiejar.month
http.cookiejar.vals_sorted_by_key importlib._adapters importlib._common
importlib.metadata.EntryPoint.__class_getitem__ importlib.metadata.EntryPoint.count
importlib.metadata.EntryPoint.group importlib.metadata.EntryPoint.index
importlib.metadata.EntryPoint.name importlib.metadata.EntryPoint.value
importlib.readers.remove_duplicates importlib.resources.ResourceLoader inspect.ArgSpec
inspect.Signature.from_builtin inspect.Signature.from_function inspect.formatargspec
inspect.getargspec inspect.k inspect.mod_dict inspect.v json.encoder.i locale.k locale.v
modulefinder.EXTENDED_ARG modulefinder.IMPORT_NAME modulefinder.LOAD_CONST modulefinder.STORE_GLOBAL
modulefinder.STORE_NAME modulefinder.STORE_OPS multiprocessing.managers.view_types
multiprocessing.process.name pathlib.PurePath.__class_getitem__ pathlib._Accessor
pathlib._NormalAccessor pydoc.HTMLDoc.heading(3) pydoc.HTMLDoc.heading(4)
pydoc.HTMLDoc.heading(bgcol) pydoc.HTMLDoc.heading(fgcol) pydoc.HTMLDoc.multicolumn(3)
pydoc.HTMLDoc.multicolumn(cols) pydoc.HTMLDoc.section(8) pydoc.HTMLDoc.section(bgcol)
pydoc.HTMLDoc.section(fgcol) pydoc.Helper.symbol pydoc.Helper.symbols_ pydoc.Helper.topic
random.Random.shuffle(2) random.Random.shuffle(random) sqlite3.test textwrap.TextWrapper.uspace
textwrap.TextWrapper.x tokenize.t tokenize.u types.CodeType(14) types.CodeType(15)
typing._TypeVarLike typing._TypingEmpty urllib.parse.MAX_CACHE_SIZE urllib.parse.Quoter
""",
    (10, 11): """
_bootsubprocess _frozen_importlib.BuiltinImporter.find_module
_frozen_importlib.BuiltinImporter.module_repr _frozen_importlib.FrozenImporter.find_module
_frozen_importlib.FrozenImporter.module_repr _frozen_importlib_external.FileFinder.find_loader
_frozen_importlib_external.FileFinder.find_module
_frozen_importlib_external.NamespaceLoader.module_repr
_frozen_importlib_external.PathFinder.find_module
_frozen_importlib_external.WindowsRegistryFinder.find_module _sha256 _sha512
_sqlite3.enable_shared_cache _ssl.RAND_pseudo_bytes ast.Bytes ast.Ellipsis ast.NameConstant ast.Num
ast.Str asynchat asyncore base64.test calendar.February calendar.January
configparser.ParsingError(0) configparser.ParsingError(filename) configparser.ParsingError.filename
configparser.RawConfigParser.readfp configparser.SafeConfigParser ctypes.test dis.hasnargs distutils
email.message.Policy email.mime.text.Charset ftplib.FTP_TLS(5) ftplib.FTP_TLS(6) ftplib.FTP_TLS(7)
ftplib.FTP_TLS(8) ftplib.FTP_TLS(9) ftplib.FTP_TLS(certfile) ftplib.FTP_TLS(keyfile)
ftplib.FTP_TLS.ssl_version gzip.GzipFile.filename http.client.HTTPSConnection(3)
http.client.HTTPSConnection(4) http.client.HTTPSConnection(5) http.client.HTTPSConnection(6)
http.client.HTTPSConnection(cert_file) http.client.HTTPSConnection(check_hostname)
http.client.HTTPSConnection(key_file) imaplib.IMAP4_SSL(3) imaplib.IMAP4_SSL(4) imaplib.IMAP4_SSL(5)
imaplib.IMAP4_SSL(6) imaplib.IMAP4_SSL(certfile) imaplib.IMAP4_SSL(keyfile) imp
importlib.abc.ExecutionLoader.module_repr importlib.abc.FileLoader.module_repr importlib.abc.Finder
importlib.abc.InspectLoader.module_repr importlib.abc.MetaPathFinder.find_module
importlib.abc.PathEntryFinder.find_loader importlib.abc.PathEntryFinder.find_module
importlib.abc.ResourceLoader.module_repr importlib.abc.ResourceReader
importlib.abc.SourceLoader.module_repr importlib.abc.Traversable importlib.abc.TraversableResources
importlib.find_loader importlib.metadata.Deprecated importlib.metadata.DeprecatedList
importlib.metadata.EntryPoints.append importlib.metadata.EntryPoints.clear
importlib.metadata.EntryPoints.copy importlib.metadata.EntryPoints.extend
importlib.metadata.EntryPoints.insert importlib.metadata.EntryPoints.pop
importlib.metadata.EntryPoints.remove importlib.metadata.EntryPoints.reverse
importlib.metadata.EntryPoints.sort importlib.metadata.SelectableGroups
importlib.readers.MultiplexedPath.joinpath(child) importlib.resources._common.get_package
importlib.resources._itertools.unique_everseen importlib.resources.readers.unique_everseen
importlib.util.LazyLoader.module_repr importlib.util.module_for_loader importlib.util.set_loader
importlib.util.set_package locale.format opcode.hasnargs pathlib.Path.link_to
pathlib.PurePath.relative_to(0) pathlib._Flavour pathlib._PosixFlavour pathlib._PreciseSelector
pathlib._WindowsFlavour pickle.PyStringMap pkgutil.ImpImporter pkgutil.ImpLoader poplib.POP3_SSL(3)
poplib.POP3_SSL(4) poplib.POP3_SSL(5) poplib.POP3_SSL(6) poplib.POP3_SSL(certfile)
poplib.POP3_SSL(keyfile) poplib.POP3_SSL.stls(2) poplib.POP3_SSL.stls(3)
poplib.POP3_SSL.stls(certfile) poplib.POP3_SSL.stls(keyfile) re._parser.expand_template smtpd
smtplib.SMTP.starttls(1) smtplib.SMTP.starttls(2) smtplib.SMTP.starttls(3)
smtplib.SMTP.starttls(certfile) smtplib.SMTP.starttls(keyfile) smtplib.SMTP_SSL(4)
smtplib.SMTP_SSL(5) smtplib.SMTP_SSL(6) smtplib.SMTP_SSL(7) smtplib.SMTP_SSL(8)
smtplib.SMTP_SSL(certfile) smtplib.SMTP_SSL(keyfile) sqlite3.dbapi2.enable_shared_cache
sqlite3.dbapi2.version sqlite3.dbapi2.version_info sqlite3.enable_shared_cache sqlite3.version
sqlite3.version_info sre_parse.Tokenizer.checkgroupname(3)
sre_parse.Tokenizer.checkgroupname(nested) sre_parse.parse_template(state) ssl.RAND_pseudo_bytes
ssl.match_hostname ssl.wrap_socket sysconfig.pardir typing._Immutable unittest._TextTestResult
unittest.case.TestCase.assertAlmostEquals unittest.case.TestCase.assertDictContainsSubset
unittest.case.TestCase.assertEquals unittest.case.TestCase.assertNotAlmostEquals
unittest.case.TestCase.assertNotEquals unittest.case.TestCase.assertNotRegexpMatches
unittest.case.TestCase.assertRaisesRegexp unittest.case.TestCase.assertRegexpMatches
unittest.case.TestCase.assert_ unittest.case.TestCase.failIf
unittest.case.TestCase.failIfAlmostEqual unittest.case.TestCase.failIfEqual
unittest.case.TestCase.failUnless unittest.case.TestCase.failUnlessAlmostEqual
unittest.case.TestCase.failUnlessEqual unittest.case.TestCase.failUnlessRaises unittest.load_tests
unittest.loader.TestLoader.loadTestsFromModule(2) unittest.loader.TestLoader.loadTestsFromModule(3)
unittest.loader.TestLoader.loadTestsFromModule(4) unittest.loader.TestLoader.loadTestsFromModule(5)
unittest.loader.TestLoader.loadTestsFromModule(6) unittest.loader.TestLoader.loadTestsFromModule(7)
unittest.loader.TestLoader.loadTestsFromModule(8) unittest.loader.TestLoader.loadTestsFromModule(9)
unittest.test webbrowser.Galeon webbrowser.Grail webbrowser.Netscape zipfile.FastLookup
zipimport.zipimporter.find_loader zipimport.zipimporter.find_module
""",
    (10, 11, 12): """
_crypt _csv.Writer.writerow(row) _csv.Writer.writerows(rows) _msi aifc audioop cgi cgitb chunk
collections.ChainMap.fromkeys(iterable) configparser.LegacyInterpolation crypt
ctypes._endian.ArgumentError ctypes._endian.LibraryLoader ctypes._endian.PyDLL
ctypes._endian.SetPointerType ctypes._endian.addressof ctypes._endian.alignment ctypes._endian.byref
ctypes._endian.c_bool ctypes._endian.c_buffer ctypes._endian.c_byte ctypes._endian.c_char
ctypes._endian.c_char_p ctypes._endian.c_double ctypes._endian.c_float ctypes._endian.c_int
ctypes._endian.c_long ctypes._endian.c_longdouble ctypes._endian.c_longlong ctypes._endian.c_short
ctypes._endian.c_size_t ctypes._endian.c_ssize_t ctypes._endian.c_ubyte ctypes._endian.c_uint
ctypes._endian.c_ulong ctypes._endian.c_ulonglong ctypes._endian.c_ushort ctypes._endian.c_void_p
ctypes._endian.c_voidp ctypes._endian.c_wchar ctypes._endian.c_wchar_p ctypes._endian.cast
ctypes._endian.cdll ctypes._endian.create_string_buffer ctypes._endian.create_unicode_buffer
ctypes._endian.get_errno ctypes._endian.memmove ctypes._endian.memset ctypes._endian.pointer
ctypes._endian.py_object ctypes._endian.pydll ctypes._endian.pythonapi ctypes._endian.resize
ctypes._endian.set_errno ctypes._endian.sizeof ctypes._endian.string_at ctypes._endian.wstring_at
email.base64mime email.charset email.encoders email.errors email.feedparser email.header
email.iterators email.message email.parser email.quoprimime email.utils email.utils.Charset
imaplib.IMAP4.setannotation(0) imghdr importlib.resources.Resource
importlib.resources._common.wrap_spec inspect._ClassFinder lib2to3 locale.resetlocale mailcap msilib
nis nntplib ossaudiodev pathlib._RecursiveWildcardSelector pathlib._Selector
pathlib._TerminatingSelector pathlib._WildcardSelector pdb.Pdb.execRcLines
pdb.Pdb.interaction(traceback) pipes re.RegexFlag.T re.RegexFlag.TEMPLATE re.T re.TEMPLATE
re.template sndhdr spwd sunau telnetlib token.ASYNC token.AWAIT tokenize.StopTokenizing
typing._LiteralSpecialForm typing.io typing.re unittest.findTestCases unittest.getTestCaseNames
unittest.loader.findTestCases unittest.loader.getTestCaseNames unittest.loader.makeSuite
unittest.main.TestProgram.usageExit unittest.makeSuite urllib.request.urlopen(cadefault)
urllib.request.urlopen(cafile) urllib.request.urlopen(capath) uu xdrlib zipfile._path.glob.replace
zipfile._path.glob.translate zipfile._path.translate
""",
    (10, 11, 12, 13): """
_compression _ctypes.POINTER _ctypes.byref(obj) _ctypes.byref(offset) _ctypes.pointer
_posixsubprocess.fork_exec(23) _signal.pidfd_send_signal _weakrefset._IterationGuard
argparse.BooleanOptionalAction(7) argparse.BooleanOptionalAction(8)
argparse.BooleanOptionalAction(choices) argparse.BooleanOptionalAction(metavar)
argparse.BooleanOptionalAction(type) ast.Constant.n ast.Constant.s ast.NodeVisitor.visit_Constant
ast._Precedence ast._Unparser asyncio.AbstractChildWatcher asyncio.AbstractEventLoopPolicy
asyncio.DefaultEventLoopPolicy asyncio.FastChildWatcher asyncio.MultiLoopChildWatcher
asyncio.PidfdChildWatcher asyncio.SafeChildWatcher asyncio.ThreadedChildWatcher
asyncio.events.AbstractEventLoopPolicy asyncio.events.BaseDefaultEventLoopPolicy
asyncio.events.get_child_watcher asyncio.events.set_child_watcher asyncio.get_child_watcher
asyncio.set_child_watcher asyncio.unix_events.AbstractChildWatcher
asyncio.unix_events.BaseChildWatcher asyncio.unix_events.DefaultEventLoopPolicy
asyncio.unix_events.FastChildWatcher asyncio.unix_events.MultiLoopChildWatcher
asyncio.unix_events.PidfdChildWatcher asyncio.unix_events.SafeChildWatcher
asyncio.unix_events.ThreadedChildWatcher concurrent.futures.thread._WorkItem.run(0)
dataclasses.Field(8) email.utils.localtime(2) email.utils.localtime(isdst) functools._HashedSeq
multiprocessing.reduction.ACKNOWLEDGE pathlib.PurePath.is_relative_to(2)
pathlib.PurePath.is_relative_to(3) pathlib.PurePath.is_relative_to(4)
pathlib.PurePath.is_relative_to(5) pathlib.PurePath.is_relative_to(6)
pathlib.PurePath.is_relative_to(7) pathlib.PurePath.is_relative_to(8)
pathlib.PurePath.is_relative_to(9) pathlib.PurePath.relative_to(2) pathlib.PurePath.relative_to(3)
pathlib.PurePath.relative_to(4) pathlib.PurePath.relative_to(5) pathlib.PurePath.relative_to(6)
pathlib.PurePath.relative_to(7) pathlib.PurePath.relative_to(8) pathlib.PurePath.relative_to(9)
pathlib._local.PathBase pathlib._local.PurePathBase pathlib._local._PathParents pkgutil.find_loader
pkgutil.get_loader pty.master_open pty.slave_open shutil.ExecError signal.pidfd_send_signal
socket.AddressFamily.AF_QIPCRTR tokenize.main tomllib._parser.suffixed_err
urllib.request.FancyURLopener urllib.request.URLopener urllib.request.ftpcache
urllib.request.pathname2url(p) urllib.request.url2pathname(pathname)
""",
    (10, 11, 12, 13, 14): """
_collections_abc.ByteString _frozen_importlib.BuiltinImporter.load_module
_frozen_importlib.FrozenImporter.load_module _frozen_importlib_external.FileLoader.load_module
_frozen_importlib_external.NamespaceLoader.load_module
_frozen_importlib_external.SourceLoader.load_module _frozen_importlib_external.cache_from_source(2)
_frozen_importlib_external.cache_from_source(debug_override) _interpqueues.create(fmt)
_interpqueues.put(fmt) _json.scanstring(end) _json.scanstring(strict) _json.scanstring(string)
cProfile.label cProfile.main collections.abc.ByteString copy.deepcopy(3) copy.deepcopy(_nil)
csv.__version__ ctypes.SetPointerType genericpath.commonprefix(m) genericpath.getatime(filename)
genericpath.getctime(filename) genericpath.getmtime(filename) genericpath.getsize(filename)
genericpath.samefile(f1) genericpath.samefile(f2) genericpath.samestat(s1) genericpath.samestat(s2)
glob.glob0 glob.glob1 http.server.CGIHTTPRequestHandler importlib.abc.InspectLoader.load_module
importlib.abc.ResourceLoader.load_module importlib.abc.SourceLoader.load_module
importlib.resources._common.files(package) importlib.util.LazyLoader.load_module
ntpath.realpath(path) pathlib.PurePath.is_reserved pathlib._os.DirEntryInfo pathlib._os.PathInfo
pathlib._os._PathInfoBase pathlib._os._PosixPathInfo pathlib._os._WindowsPathInfo
pathlib._os.copy_info pathlib._os.magic_open pathlib.types.magic_open platform.java_ver
posixpath.basename(p) posixpath.dirname(p) posixpath.isabs(s) posixpath.normcase(s)
posixpath.realpath(filename) posixpath.split(p) posixpath.splitdrive(p) posixpath.splitext(p)
posixpath.splitroot(p) sqlite3.Connection.create_aggregate(aggregate_class)
sqlite3.Connection.create_aggregate(n_arg) sqlite3.Connection.create_aggregate(name)
sqlite3.Connection.create_function(func) sqlite3.Connection.create_function(name)
sqlite3.Connection.create_function(narg) sqlite3.Connection.set_authorizer(authorizer_callback)
sqlite3.Connection.set_progress_handler(progress_handler)
sqlite3.Connection.set_trace_callback(trace_callback) sre_compile sre_constants sre_parse
sysconfig.is_python_build(1) sysconfig.is_python_build(check_home) tarfile.version typing.ByteString
typing.no_type_check_decorator wave.Wave_read.getmark wave.Wave_read.getmarkers
wave.Wave_write.getmark wave.Wave_write.getmarkers wave.Wave_write.setmark
xml.sax.expatreader.version xml.sax.handler.version zipimport.zipimporter.load_module
""",
    (10, 11, 12, 13, 15): """
_colorize.Theme.copy_with(ast) _colorize.Theme.copy_with(calendar)
_colorize.Theme.copy_with(difflib) _colorize.Theme.copy_with(fancycompleter)
_colorize.Theme.copy_with(http_server) _colorize.Theme.copy_with(live_profiler)
_colorize.Theme.copy_with(pickletools) _colorize.Theme.copy_with(profiler_dump)
_colorize.Theme.copy_with(timeit) _colorize.Theme.copy_with(tokenize) _remote_debugging.BinaryReader
_remote_debugging.BinaryWriter _remote_debugging.GCMonitor _remote_debugging.GCStatsInfo
_remote_debugging.InterpreterInfo _remote_debugging.LocationInfo _remote_debugging.get_child_pids
_remote_debugging.get_gc_stats _remote_debugging.is_python_process _remote_debugging.zstd_available
pathlib._os.vfsopen pathlib._os.vfspath pathlib.types.vfsopen pathlib.types.vfspath
""",
    (10, 11, 12, 14, 15): """
_colorize.Argparse _colorize.Syntax _colorize.Theme _colorize.ThemeSection _colorize.Traceback
_colorize.Unittest _colorize.decolor _colorize.default_theme _colorize.get_theme _colorize.set_theme
_colorize.theme_no_color inspect.Signature.format(quote_annotation_strings) pathlib._PathParents
""",
    (10, 11, 12, 15): """
_colorize.Ast _colorize.BackgroundStyle _colorize.Calendar _colorize.CursesColors _colorize.Difflib
_colorize.FancyCompleter _colorize.HttpServer _colorize.LiveProfiler _colorize.LiveProfilerLight
_colorize.Pickletools _colorize.ProfilerDump _colorize.Timeit _colorize.Tokenize
_colorize.light_profiler_theme base64.z85decode(canonical) base64.z85decode(ignorechars)
base64.z85encode(2) base64.z85encode(pad) base64.z85encode(wrapcol) dbm.sqlite3.REORGANIZE
importlib.resources._functional.TraversalError sre_constants.SRE_FLAG_TEMPLATE
""",
    (10, 11, 13, 14, 15): """
_pylong.compute_powers ast.ParamSpec.default_value ast.TypeVar.default_value
ast.TypeVarTuple.default_value configparser.ParsingError(2) itertools.batched(strict)
sys.getunicodeinternedsize(_only_immortal) zipfile._path.Translator zipfile._path.glob.Translator
""",
    (10, 11, 14, 15): """
asyncio.tasks.eager_task_factory(eager_start) typing.TypeAliasType.evaluate_value
""",
    (10, 11, 15): """
sre_parse.expand_template typing.TypeAliasType(qualname) zipfile._path.save_method_args
""",
    (10, 12, 13, 14): """
importlib.resources._common.package_to_anchor
""",
    (10, 12, 13, 14, 15): """
_typing.Generic _typing.ParamSpec _typing.ParamSpecArgs _typing.ParamSpecKwargs
_typing.TypeAliasType _typing.TypeVar _typing.TypeVarTuple
asyncio.streams.StreamWriter.start_tls(ssl_shutdown_timeout) ctypes.test.test_byteswap.Test.test_X
ctypes.test.test_byteswap.Test.test_struct_fields_1
ctypes.test.test_byteswap.Test.test_struct_fields_2 ctypes.test.test_callbacks.Callbacks.test_char_p
ctypes.test.test_keeprefs.DeletePointerTestCase
ctypes.test.test_numbers.NumberTestCase.test_bool_from_address
ctypes.test.test_numbers.NumberTestCase.test_perf
ctypes.test.test_numbers.NumberTestCase.test_valid_ranges ctypes.test.test_numbers._SimpleCData
ctypes.test.test_numbers.c_int_S ctypes.test.test_numbers.check_perf
ctypes.test.test_numbers.run_test ctypes.test.test_strings.StringTestCase
ctypes.test.test_strings.check_perf
ctypes.test.test_structures.StructureTestCase.test_subclass_creation enum.property.member
importlib.resources._common.files(0) importlib.resources._common.files(anchor)
importlib.resources._itertools.only importlib.resources.abc.TraversalError
importlib.resources.readers.only smtpd.MailmanProxy sre_parse.Tokenizer.checkgroupname(2)
unittest.test.test_discovery.TestDiscovery.test_discovery_from_dotted_namespace_packages
unittest.test.test_result.Test_TestResult.testGetDescriptionWithMultiLineDocstring
unittest.test.test_result.Test_TestResult.testGetDescriptionWithOneLineDocstring
unittest.test.test_result.Test_TestResult.testGetDescriptionWithoutDocstring
unittest.test.test_result.Test_TestResult.testGetDuplicatedNestedSubTestDescriptionWithoutDocstring
unittest.test.test_result.Test_TestResult.testGetNestedSubTestDescriptionWithoutDocstring
unittest.test.test_result.Test_TestResult.testGetSubTestDescriptionForFalsyValues
unittest.test.test_result.Test_TestResult.testGetSubTestDescriptionWithMultiLineDocstring
unittest.test.test_result.Test_TestResult.testGetSubTestDescriptionWithOneLineDocstring
unittest.test.test_result.Test_TestResult.testGetSubTestDescriptionWithoutDocstring
unittest.test.test_result.Test_TestResult.testGetSubTestDescriptionWithoutDocstringAndParams
""",
    (10, 13, 14, 15): """
dis.Positions.__replace__ re._compiler.PatternError re._constants.PatternError
re._parser.PatternError socket.CAN_RAW_ERR_FILTER typing.TypeVarTuple(default)
typing.TypeVarTuple.has_default
""",
    (10, 14, 15): """
_typing.Union typing.TypeVarTuple.evaluate_default
""",
    (10, 15): """
asyncio.taskgroups.TaskGroup.cancel importlib.resources.abc.Traversable.read_text(2)
importlib.resources.abc.Traversable.read_text(errors) sre_constants.CALL sre_parse.Verbose
typing.TypeVarTuple(bound) typing.TypeVarTuple(contravariant) typing.TypeVarTuple(covariant)
typing.TypeVarTuple(infer_variance)
""",
    (11,): """
typing._BoundVarianceMixin
""",
    (11, 12): """
dis.spec_op dis.specialized importlib.metadata.DeprecatedTuple importlib.resources._legacy
typing._DeprecatedType typing._PickleUsingNameMixin
""",
    (11, 12, 13, 14, 15): """
_ast.TryStar _asyncio.Task(context) _asyncio.Task.cancelling _asyncio.Task.uncancel
_decimal.localcontext(Emax) _decimal.localcontext(Emin) _decimal.localcontext(capitals)
_decimal.localcontext(clamp) _decimal.localcontext(flags) _decimal.localcontext(prec)
_decimal.localcontext(rounding) _decimal.localcontext(traps) _imp.find_frozen
_imp.get_frozen_object(2) _io.BufferedRandom.__getstate__ _io.BufferedReader.__getstate__
_io.BufferedWriter.__getstate__ _io.FileIO.__getstate__ _io.TextIOWrapper.__getstate__
_locale.getencoding _opcode.get_specialization_stats _operator.call _sqlite3.Blob _tokenize _typing
ast.TryStar asyncio.Barrier asyncio.BrokenBarrierError asyncio.Runner asyncio.TaskGroup
asyncio.Timeout asyncio.base_events.BaseEventLoop.connect_accepted_socket(ssl_shutdown_timeout)
asyncio.base_events.BaseEventLoop.create_connection(ssl_shutdown_timeout)
asyncio.base_events.BaseEventLoop.create_server(ssl_shutdown_timeout)
asyncio.base_events.BaseEventLoop.create_task(context)
asyncio.base_events.BaseEventLoop.start_tls(ssl_shutdown_timeout) asyncio.base_events.Server(7)
asyncio.base_events.Server(ssl_shutdown_timeout) asyncio.constants.FLOW_CONTROL_HIGH_WATER_SSL_READ
asyncio.constants.FLOW_CONTROL_HIGH_WATER_SSL_WRITE asyncio.constants.SSL_SHUTDOWN_TIMEOUT
asyncio.events.AbstractEventLoop.connect_accepted_socket(ssl_shutdown_timeout)
asyncio.events.AbstractEventLoop.create_connection(ssl_shutdown_timeout)
asyncio.events.AbstractEventLoop.create_server(ssl_shutdown_timeout)
asyncio.events.AbstractEventLoop.create_task(context)
asyncio.events.AbstractEventLoop.create_unix_connection(ssl_shutdown_timeout)
asyncio.events.AbstractEventLoop.create_unix_server(ssl_shutdown_timeout)
asyncio.events.AbstractEventLoop.sock_recvfrom asyncio.events.AbstractEventLoop.sock_recvfrom_into
asyncio.events.AbstractEventLoop.sock_sendto
asyncio.events.AbstractEventLoop.start_tls(ssl_shutdown_timeout)
asyncio.exceptions.BrokenBarrierError asyncio.exceptions.TimeoutError.characters_written
asyncio.exceptions.TimeoutError.errno asyncio.exceptions.TimeoutError.filename
asyncio.exceptions.TimeoutError.filename2 asyncio.exceptions.TimeoutError.strerror
asyncio.locks.Barrier asyncio.locks._BarrierState
asyncio.proactor_events.BaseProactorEventLoop.sock_recvfrom
asyncio.proactor_events.BaseProactorEventLoop.sock_recvfrom_into
asyncio.proactor_events.BaseProactorEventLoop.sock_sendto asyncio.runners.Runner
asyncio.runners._State asyncio.selector_events.BaseSelectorEventLoop.sock_recvfrom
asyncio.selector_events.BaseSelectorEventLoop.sock_recvfrom_into
asyncio.selector_events.BaseSelectorEventLoop.sock_sendto asyncio.sslproto.AppProtocolState
asyncio.sslproto.SSLAgainErrors asyncio.sslproto.SSLProtocol(9)
asyncio.sslproto.SSLProtocol(ssl_shutdown_timeout) asyncio.sslproto.SSLProtocol.buffer_updated
asyncio.sslproto.SSLProtocol.get_buffer asyncio.sslproto.SSLProtocol.max_size
asyncio.sslproto.SSLProtocolState asyncio.sslproto.add_flowcontrol_defaults
asyncio.streams.StreamWriter.start_tls asyncio.subprocess.create_subprocess_exec(process_group)
asyncio.subprocess.create_subprocess_shell(process_group) asyncio.taskgroups
asyncio.tasks.create_task(context) asyncio.timeout asyncio.timeout_at asyncio.timeouts
binascii.a2b_base64(strict_mode) builtins.AttributeError.__getstate__
builtins.BaseException.add_note builtins.BaseExceptionGroup builtins.ExceptionGroup
builtins.exec(closure) builtins.int.from_bytes(1) builtins.int.to_bytes(0) builtins.int.to_bytes(1)
builtins.object.__getstate__ concurrent.futures.TimeoutError.characters_written
concurrent.futures.TimeoutError.errno concurrent.futures.TimeoutError.filename
concurrent.futures.TimeoutError.filename2 concurrent.futures.TimeoutError.strerror
concurrent.futures.process.ProcessPoolExecutor(max_tasks_per_child) contextlib.chdir
ctypes.BigEndianUnion ctypes.LittleEndianUnion ctypes._endian.BigEndianUnion
ctypes._endian.LittleEndianUnion ctypes._endian._swapped_struct_meta
ctypes._endian._swapped_union_meta ctypes.test.test_anon.BigEndianUnion
ctypes.test.test_anon.LittleEndianUnion ctypes.test.test_array_in_pointer.BigEndianUnion
ctypes.test.test_array_in_pointer.LittleEndianUnion ctypes.test.test_arrays.BigEndianUnion
ctypes.test.test_arrays.LittleEndianUnion ctypes.test.test_as_parameter.BigEndianUnion
ctypes.test.test_as_parameter.LittleEndianUnion ctypes.test.test_bitfields.BigEndianUnion
ctypes.test.test_bitfields.LittleEndianUnion ctypes.test.test_buffers.BigEndianUnion
ctypes.test.test_buffers.LittleEndianUnion ctypes.test.test_bytes.BigEndianUnion
ctypes.test.test_bytes.LittleEndianUnion ctypes.test.test_byteswap.BigEndianUnion
ctypes.test.test_byteswap.LittleEndianUnion
ctypes.test.test_byteswap.Test.test_struct_field_alignment
ctypes.test.test_byteswap.Test.test_struct_fields_unsupported_byte_order
ctypes.test.test_byteswap.Test.test_union_fields_unsupported_byte_order
ctypes.test.test_byteswap.Test.test_union_struct ctypes.test.test_callbacks.BigEndianUnion
ctypes.test.test_callbacks.LittleEndianUnion ctypes.test.test_cast.BigEndianUnion
ctypes.test.test_cast.LittleEndianUnion ctypes.test.test_cfuncs.BigEndianUnion
ctypes.test.test_cfuncs.LittleEndianUnion ctypes.test.test_checkretval.BigEndianUnion
ctypes.test.test_checkretval.LittleEndianUnion ctypes.test.test_delattr.BigEndianUnion
ctypes.test.test_delattr.LittleEndianUnion ctypes.test.test_errno.BigEndianUnion
ctypes.test.test_errno.LittleEndianUnion ctypes.test.test_find.BigEndianUnion
ctypes.test.test_find.LittleEndianUnion ctypes.test.test_frombuffer.BigEndianUnion
ctypes.test.test_frombuffer.LittleEndianUnion ctypes.test.test_funcptr.BigEndianUnion
ctypes.test.test_funcptr.LittleEndianUnion ctypes.test.test_functions.BigEndianUnion
ctypes.test.test_functions.LittleEndianUnion ctypes.test.test_incomplete.BigEndianUnion
ctypes.test.test_incomplete.LittleEndianUnion ctypes.test.test_init.BigEndianUnion
ctypes.test.test_init.LittleEndianUnion ctypes.test.test_internals.BigEndianUnion
ctypes.test.test_internals.LittleEndianUnion ctypes.test.test_keeprefs.BigEndianUnion
ctypes.test.test_keeprefs.LittleEndianUnion ctypes.test.test_libc.BigEndianUnion
ctypes.test.test_libc.LittleEndianUnion ctypes.test.test_loading.BigEndianUnion
ctypes.test.test_loading.LittleEndianUnion ctypes.test.test_macholib.MachOTest.test_framework_info
ctypes.test.test_macholib.MachOTest.test_info ctypes.test.test_macholib.d
ctypes.test.test_macholib.dylib_info ctypes.test.test_macholib.framework_info
ctypes.test.test_memfunctions.BigEndianUnion ctypes.test.test_memfunctions.LittleEndianUnion
ctypes.test.test_numbers.BigEndianUnion ctypes.test.test_numbers.LittleEndianUnion
ctypes.test.test_pep3118.BigEndianUnion ctypes.test.test_pep3118.LittleEndianUnion
ctypes.test.test_pickling.BigEndianUnion ctypes.test.test_pickling.LittleEndianUnion
ctypes.test.test_pointers.BigEndianUnion ctypes.test.test_pointers.LittleEndianUnion
ctypes.test.test_prototypes.BigEndianUnion ctypes.test.test_prototypes.LittleEndianUnion
ctypes.test.test_python_api.BigEndianUnion ctypes.test.test_python_api.LittleEndianUnion
ctypes.test.test_random_things.BigEndianUnion ctypes.test.test_random_things.LittleEndianUnion
ctypes.test.test_repr.BigEndianUnion ctypes.test.test_repr.LittleEndianUnion
ctypes.test.test_returnfuncptrs.BigEndianUnion ctypes.test.test_returnfuncptrs.LittleEndianUnion
ctypes.test.test_simplesubclasses.BigEndianUnion ctypes.test.test_simplesubclasses.LittleEndianUnion
ctypes.test.test_sizes.BigEndianUnion ctypes.test.test_sizes.LittleEndianUnion
ctypes.test.test_slicing.BigEndianUnion ctypes.test.test_slicing.LittleEndianUnion
ctypes.test.test_stringptr.BigEndianUnion ctypes.test.test_stringptr.LittleEndianUnion
ctypes.test.test_strings.BigEndianUnion ctypes.test.test_strings.LittleEndianUnion
ctypes.test.test_struct_fields.BigEndianUnion ctypes.test.test_struct_fields.LittleEndianUnion
ctypes.test.test_struct_fields.StructFieldsTestCase.test_6
ctypes.test.test_structures.BigEndianUnion ctypes.test.test_structures.LittleEndianUnion
ctypes.test.test_unaligned_structures.BigEndianUnion
ctypes.test.test_unaligned_structures.LittleEndianUnion ctypes.test.test_values.BigEndianUnion
ctypes.test.test_values.LittleEndianUnion ctypes.test.test_varsize_struct.BigEndianUnion
ctypes.test.test_varsize_struct.LittleEndianUnion ctypes.test.test_win32.BigEndianUnion
ctypes.test.test_win32.LittleEndianUnion ctypes.test.test_wintypes.BigEndianUnion
ctypes.test.test_wintypes.LittleEndianUnion dataclasses.dataclass(weakref_slot)
dataclasses.make_dataclass(weakref_slot) datetime.UTC dis.Bytecode(adaptive)
dis.Bytecode(show_caches) dis.Bytecode.from_traceback(adaptive)
dis.Bytecode.from_traceback(show_caches) dis.Instruction.positions dis.Positions
dis._ExceptionTableEntry dis._Unknown dis.deoptmap dis.dis(adaptive) dis.dis(show_caches)
dis.disassemble(adaptive) dis.disassemble(show_caches) dis.distb(adaptive) dis.distb(show_caches)
dis.get_instructions(adaptive) dis.get_instructions(show_caches) dis.main email.mime.audio.rule
email.mime.image.rule enum.CONFORM enum.CONTINUOUS enum.EJECT enum.EnumCheck enum.EnumType
enum.FlagBoundary enum.KEEP enum.NAMED_FLAGS enum.ReprEnum enum.STRICT enum.StrEnum enum.UNIQUE
enum._proto_member enum.bin enum.global_enum enum.global_enum_repr enum.global_flag_repr
enum.global_str enum.member enum.nonmember enum.pickle_by_enum_name enum.pickle_by_global_name
enum.property enum.show_flag_values enum.verify glob.glob(include_hidden) glob.iglob(include_hidden)
graphlib.TopologicalSorter.__class_getitem__ hashlib.file_digest http.HTTPMethod
http.server.HTTPServer.allow_reuse_port importlib.machinery.NamespaceLoader
importlib.metadata._itertools.always_iterable importlib.metadata.always_iterable
importlib.resources._adapters importlib.resources._common importlib.resources._itertools
importlib.resources.abc importlib.resources.readers importlib.resources.simple importlib.simple
inspect._FrameInfo inspect._Traceback inspect.getmembers_static inspect.iskeyword
inspect.ismethodwrapper ipaddress._BaseConstants locale.getencoding
logging.LoggerAdapter.__class_getitem__ logging.StreamHandler.__class_getitem__
logging.getLevelNamesMapping logging.handlers.SysLogHandler.createSocket math.cbrt math.exp2
mmap.MAP_STACK multiprocessing.managers.BaseManager(shutdown_timeout)
multiprocessing.resource_tracker.ReentrantCallError netrc._netrclex operator.call os.login_tty
pdb._ModuleTarget pdb._ScriptTarget posix.login_tty pydoc.HTMLDoc.docdata(5)
pydoc.HTMLDoc.docdata(6) pydoc.HTMLDoc.docdata(7) pydoc.HTMLDoc.docdata(8) pydoc.HTMLDoc.docdata(9)
pydoc.HTMLDoc.docproperty(5) pydoc.HTMLDoc.docproperty(6) pydoc.HTMLDoc.docproperty(7)
pydoc.HTMLDoc.docproperty(8) pydoc.HTMLDoc.docproperty(9) pydoc.HTMLDoc.docroutine(8)
pydoc.HTMLDoc.docroutine(homecls) pydoc.HTMLDoc.heading(1) pydoc.HTMLDoc.heading(2)
pydoc.HTMLDoc.section(3) pydoc.HTMLDoc.section(cls) pydoc.Helper.help(2) pydoc.Helper.help(is_cli)
pydoc.TextDoc.docdata(5) pydoc.TextDoc.docdata(6) pydoc.TextDoc.docdata(7) pydoc.TextDoc.docdata(8)
pydoc.TextDoc.docdata(9) pydoc.TextDoc.docmodule(4) pydoc.TextDoc.docmodule(5)
pydoc.TextDoc.docmodule(6) pydoc.TextDoc.docmodule(7) pydoc.TextDoc.docmodule(8)
pydoc.TextDoc.docmodule(9) pydoc.TextDoc.docother(7) pydoc.TextDoc.docother(8)
pydoc.TextDoc.docother(9) pydoc.TextDoc.docproperty(5) pydoc.TextDoc.docproperty(6)
pydoc.TextDoc.docproperty(7) pydoc.TextDoc.docproperty(8) pydoc.TextDoc.docproperty(9)
pydoc.TextDoc.docroutine(5) pydoc.TextDoc.docroutine(homecls) pydoc.doc(5) pydoc.doc(is_cli)
random.Random.gauss(0) random.Random.gauss(1) random.Random.normalvariate(0)
random.Random.normalvariate(1) re.NOFLAG re.RegexFlag.NOFLAG re._casefix re._compiler re._constants
re._parser signal.SIGSTKFLT signal.Signals.SIGSTKFLT socket.IP_BIND_ADDRESS_NO_PORT
socket.SO_INCOMING_CPU socket.create_connection(all_errors) socketserver.TCPServer.allow_reuse_port
socketserver.UDPServer.allow_reuse_port sqlite3.Blob sqlite3.Connection.blobopen
sqlite3.Connection.create_window_function sqlite3.Connection.deserialize sqlite3.Connection.getlimit
sqlite3.Connection.serialize sqlite3.Connection.setlimit sqlite3.SQLITE_ABORT
sqlite3.SQLITE_ABORT_ROLLBACK sqlite3.SQLITE_AUTH sqlite3.SQLITE_AUTH_USER sqlite3.SQLITE_BUSY
sqlite3.SQLITE_BUSY_RECOVERY sqlite3.SQLITE_BUSY_SNAPSHOT sqlite3.SQLITE_BUSY_TIMEOUT
sqlite3.SQLITE_CANTOPEN sqlite3.SQLITE_CANTOPEN_CONVPATH sqlite3.SQLITE_CANTOPEN_DIRTYWAL
sqlite3.SQLITE_CANTOPEN_FULLPATH sqlite3.SQLITE_CANTOPEN_ISDIR sqlite3.SQLITE_CANTOPEN_NOTEMPDIR
sqlite3.SQLITE_CANTOPEN_SYMLINK sqlite3.SQLITE_CONSTRAINT sqlite3.SQLITE_CONSTRAINT_CHECK
sqlite3.SQLITE_CONSTRAINT_COMMITHOOK sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY
sqlite3.SQLITE_CONSTRAINT_FUNCTION sqlite3.SQLITE_CONSTRAINT_NOTNULL
sqlite3.SQLITE_CONSTRAINT_PINNED sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY
sqlite3.SQLITE_CONSTRAINT_ROWID sqlite3.SQLITE_CONSTRAINT_TRIGGER sqlite3.SQLITE_CONSTRAINT_UNIQUE
sqlite3.SQLITE_CONSTRAINT_VTAB sqlite3.SQLITE_CORRUPT sqlite3.SQLITE_CORRUPT_INDEX
sqlite3.SQLITE_CORRUPT_SEQUENCE sqlite3.SQLITE_CORRUPT_VTAB sqlite3.SQLITE_EMPTY
sqlite3.SQLITE_ERROR sqlite3.SQLITE_ERROR_MISSING_COLLSEQ sqlite3.SQLITE_ERROR_RETRY
sqlite3.SQLITE_ERROR_SNAPSHOT sqlite3.SQLITE_FORMAT sqlite3.SQLITE_FULL sqlite3.SQLITE_INTERNAL
sqlite3.SQLITE_INTERRUPT sqlite3.SQLITE_IOERR sqlite3.SQLITE_IOERR_ACCESS sqlite3.SQLITE_IOERR_AUTH
sqlite3.SQLITE_IOERR_BEGIN_ATOMIC sqlite3.SQLITE_IOERR_BLOCKED
sqlite3.SQLITE_IOERR_CHECKRESERVEDLOCK sqlite3.SQLITE_IOERR_CLOSE sqlite3.SQLITE_IOERR_COMMIT_ATOMIC
sqlite3.SQLITE_IOERR_CONVPATH sqlite3.SQLITE_IOERR_CORRUPTFS sqlite3.SQLITE_IOERR_DATA
sqlite3.SQLITE_IOERR_DELETE sqlite3.SQLITE_IOERR_DELETE_NOENT sqlite3.SQLITE_IOERR_DIR_CLOSE
sqlite3.SQLITE_IOERR_DIR_FSYNC sqlite3.SQLITE_IOERR_FSTAT sqlite3.SQLITE_IOERR_FSYNC
sqlite3.SQLITE_IOERR_GETTEMPPATH sqlite3.SQLITE_IOERR_LOCK sqlite3.SQLITE_IOERR_MMAP
sqlite3.SQLITE_IOERR_NOMEM sqlite3.SQLITE_IOERR_RDLOCK sqlite3.SQLITE_IOERR_READ
sqlite3.SQLITE_IOERR_ROLLBACK_ATOMIC sqlite3.SQLITE_IOERR_SEEK sqlite3.SQLITE_IOERR_SHMLOCK
sqlite3.SQLITE_IOERR_SHMMAP sqlite3.SQLITE_IOERR_SHMOPEN sqlite3.SQLITE_IOERR_SHMSIZE
sqlite3.SQLITE_IOERR_SHORT_READ sqlite3.SQLITE_IOERR_TRUNCATE sqlite3.SQLITE_IOERR_UNLOCK
sqlite3.SQLITE_IOERR_VNODE sqlite3.SQLITE_IOERR_WRITE sqlite3.SQLITE_LIMIT_ATTACHED
sqlite3.SQLITE_LIMIT_COLUMN sqlite3.SQLITE_LIMIT_COMPOUND_SELECT sqlite3.SQLITE_LIMIT_EXPR_DEPTH
sqlite3.SQLITE_LIMIT_FUNCTION_ARG sqlite3.SQLITE_LIMIT_LENGTH
sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH sqlite3.SQLITE_LIMIT_SQL_LENGTH
sqlite3.SQLITE_LIMIT_TRIGGER_DEPTH sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER sqlite3.SQLITE_LIMIT_VDBE_OP
sqlite3.SQLITE_LIMIT_WORKER_THREADS sqlite3.SQLITE_LOCKED sqlite3.SQLITE_LOCKED_SHAREDCACHE
sqlite3.SQLITE_LOCKED_VTAB sqlite3.SQLITE_MISMATCH sqlite3.SQLITE_MISUSE sqlite3.SQLITE_NOLFS
sqlite3.SQLITE_NOMEM sqlite3.SQLITE_NOTADB sqlite3.SQLITE_NOTFOUND sqlite3.SQLITE_NOTICE
sqlite3.SQLITE_NOTICE_RECOVER_ROLLBACK sqlite3.SQLITE_NOTICE_RECOVER_WAL
sqlite3.SQLITE_OK_LOAD_PERMANENTLY sqlite3.SQLITE_OK_SYMLINK sqlite3.SQLITE_PERM
sqlite3.SQLITE_PROTOCOL sqlite3.SQLITE_RANGE sqlite3.SQLITE_READONLY
sqlite3.SQLITE_READONLY_CANTINIT sqlite3.SQLITE_READONLY_CANTLOCK sqlite3.SQLITE_READONLY_DBMOVED
sqlite3.SQLITE_READONLY_DIRECTORY sqlite3.SQLITE_READONLY_RECOVERY sqlite3.SQLITE_READONLY_ROLLBACK
sqlite3.SQLITE_ROW sqlite3.SQLITE_SCHEMA sqlite3.SQLITE_TOOBIG sqlite3.SQLITE_WARNING
sqlite3.SQLITE_WARNING_AUTOINDEX sqlite3.dbapi2.Blob sqlite3.dbapi2.SQLITE_ABORT
sqlite3.dbapi2.SQLITE_ABORT_ROLLBACK sqlite3.dbapi2.SQLITE_AUTH sqlite3.dbapi2.SQLITE_AUTH_USER
sqlite3.dbapi2.SQLITE_BUSY sqlite3.dbapi2.SQLITE_BUSY_RECOVERY sqlite3.dbapi2.SQLITE_BUSY_SNAPSHOT
sqlite3.dbapi2.SQLITE_BUSY_TIMEOUT sqlite3.dbapi2.SQLITE_CANTOPEN
sqlite3.dbapi2.SQLITE_CANTOPEN_CONVPATH sqlite3.dbapi2.SQLITE_CANTOPEN_DIRTYWAL
sqlite3.dbapi2.SQLITE_CANTOPEN_FULLPATH sqlite3.dbapi2.SQLITE_CANTOPEN_ISDIR
sqlite3.dbapi2.SQLITE_CANTOPEN_NOTEMPDIR sqlite3.dbapi2.SQLITE_CANTOPEN_SYMLINK
sqlite3.dbapi2.SQLITE_CONSTRAINT sqlite3.dbapi2.SQLITE_CONSTRAINT_CHECK
sqlite3.dbapi2.SQLITE_CONSTRAINT_COMMITHOOK sqlite3.dbapi2.SQLITE_CONSTRAINT_FOREIGNKEY
sqlite3.dbapi2.SQLITE_CONSTRAINT_FUNCTION sqlite3.dbapi2.SQLITE_CONSTRAINT_NOTNULL
sqlite3.dbapi2.SQLITE_CONSTRAINT_PINNED sqlite3.dbapi2.SQLITE_CONSTRAINT_PRIMARYKEY
sqlite3.dbapi2.SQLITE_CONSTRAINT_ROWID sqlite3.dbapi2.SQLITE_CONSTRAINT_TRIGGER
sqlite3.dbapi2.SQLITE_CONSTRAINT_UNIQUE sqlite3.dbapi2.SQLITE_CONSTRAINT_VTAB
sqlite3.dbapi2.SQLITE_CORRUPT sqlite3.dbapi2.SQLITE_CORRUPT_INDEX
sqlite3.dbapi2.SQLITE_CORRUPT_SEQUENCE sqlite3.dbapi2.SQLITE_CORRUPT_VTAB
sqlite3.dbapi2.SQLITE_EMPTY sqlite3.dbapi2.SQLITE_ERROR sqlite3.dbapi2.SQLITE_ERROR_MISSING_COLLSEQ
sqlite3.dbapi2.SQLITE_ERROR_RETRY sqlite3.dbapi2.SQLITE_ERROR_SNAPSHOT sqlite3.dbapi2.SQLITE_FORMAT
sqlite3.dbapi2.SQLITE_FULL sqlite3.dbapi2.SQLITE_INTERNAL sqlite3.dbapi2.SQLITE_INTERRUPT
sqlite3.dbapi2.SQLITE_IOERR sqlite3.dbapi2.SQLITE_IOERR_ACCESS sqlite3.dbapi2.SQLITE_IOERR_AUTH
sqlite3.dbapi2.SQLITE_IOERR_BEGIN_ATOMIC sqlite3.dbapi2.SQLITE_IOERR_BLOCKED
sqlite3.dbapi2.SQLITE_IOERR_CHECKRESERVEDLOCK sqlite3.dbapi2.SQLITE_IOERR_CLOSE
sqlite3.dbapi2.SQLITE_IOERR_COMMIT_ATOMIC sqlite3.dbapi2.SQLITE_IOERR_CONVPATH
sqlite3.dbapi2.SQLITE_IOERR_CORRUPTFS sqlite3.dbapi2.SQLITE_IOERR_DATA
sqlite3.dbapi2.SQLITE_IOERR_DELETE sqlite3.dbapi2.SQLITE_IOERR_DELETE_NOENT
sqlite3.dbapi2.SQLITE_IOERR_DIR_CLOSE sqlite3.dbapi2.SQLITE_IOERR_DIR_FSYNC
sqlite3.dbapi2.SQLITE_IOERR_FSTAT sqlite3.dbapi2.SQLITE_IOERR_FSYNC
sqlite3.dbapi2.SQLITE_IOERR_GETTEMPPATH sqlite3.dbapi2.SQLITE_IOERR_LOCK
sqlite3.dbapi2.SQLITE_IOERR_MMAP sqlite3.dbapi2.SQLITE_IOERR_NOMEM
sqlite3.dbapi2.SQLITE_IOERR_RDLOCK sqlite3.dbapi2.SQLITE_IOERR_READ
sqlite3.dbapi2.SQLITE_IOERR_ROLLBACK_ATOMIC sqlite3.dbapi2.SQLITE_IOERR_SEEK
sqlite3.dbapi2.SQLITE_IOERR_SHMLOCK sqlite3.dbapi2.SQLITE_IOERR_SHMMAP
sqlite3.dbapi2.SQLITE_IOERR_SHMOPEN sqlite3.dbapi2.SQLITE_IOERR_SHMSIZE
sqlite3.dbapi2.SQLITE_IOERR_SHORT_READ sqlite3.dbapi2.SQLITE_IOERR_TRUNCATE
sqlite3.dbapi2.SQLITE_IOERR_UNLOCK sqlite3.dbapi2.SQLITE_IOERR_VNODE
sqlite3.dbapi2.SQLITE_IOERR_WRITE sqlite3.dbapi2.SQLITE_LIMIT_ATTACHED
sqlite3.dbapi2.SQLITE_LIMIT_COLUMN sqlite3.dbapi2.SQLITE_LIMIT_COMPOUND_SELECT
sqlite3.dbapi2.SQLITE_LIMIT_EXPR_DEPTH sqlite3.dbapi2.SQLITE_LIMIT_FUNCTION_ARG
sqlite3.dbapi2.SQLITE_LIMIT_LENGTH sqlite3.dbapi2.SQLITE_LIMIT_LIKE_PATTERN_LENGTH
sqlite3.dbapi2.SQLITE_LIMIT_SQL_LENGTH sqlite3.dbapi2.SQLITE_LIMIT_TRIGGER_DEPTH
sqlite3.dbapi2.SQLITE_LIMIT_VARIABLE_NUMBER sqlite3.dbapi2.SQLITE_LIMIT_VDBE_OP
sqlite3.dbapi2.SQLITE_LIMIT_WORKER_THREADS sqlite3.dbapi2.SQLITE_LOCKED
sqlite3.dbapi2.SQLITE_LOCKED_SHAREDCACHE sqlite3.dbapi2.SQLITE_LOCKED_VTAB
sqlite3.dbapi2.SQLITE_MISMATCH sqlite3.dbapi2.SQLITE_MISUSE sqlite3.dbapi2.SQLITE_NOLFS
sqlite3.dbapi2.SQLITE_NOMEM sqlite3.dbapi2.SQLITE_NOTADB sqlite3.dbapi2.SQLITE_NOTFOUND
sqlite3.dbapi2.SQLITE_NOTICE sqlite3.dbapi2.SQLITE_NOTICE_RECOVER_ROLLBACK
sqlite3.dbapi2.SQLITE_NOTICE_RECOVER_WAL sqlite3.dbapi2.SQLITE_OK_LOAD_PERMANENTLY
sqlite3.dbapi2.SQLITE_OK_SYMLINK sqlite3.dbapi2.SQLITE_PERM sqlite3.dbapi2.SQLITE_PROTOCOL
sqlite3.dbapi2.SQLITE_RANGE sqlite3.dbapi2.SQLITE_READONLY sqlite3.dbapi2.SQLITE_READONLY_CANTINIT
sqlite3.dbapi2.SQLITE_READONLY_CANTLOCK sqlite3.dbapi2.SQLITE_READONLY_DBMOVED
sqlite3.dbapi2.SQLITE_READONLY_DIRECTORY sqlite3.dbapi2.SQLITE_READONLY_RECOVERY
sqlite3.dbapi2.SQLITE_READONLY_ROLLBACK sqlite3.dbapi2.SQLITE_ROW sqlite3.dbapi2.SQLITE_SCHEMA
sqlite3.dbapi2.SQLITE_TOOBIG sqlite3.dbapi2.SQLITE_WARNING sqlite3.dbapi2.SQLITE_WARNING_AUTOINDEX
sre_parse.MAXWIDTH sre_parse.Tokenizer.checkgroupname statistics.fmean(2) statistics.fmean(weights)
statistics.linear_regression(proportional) string.Template.get_identifiers string.Template.is_valid
subprocess.Popen(process_group) subprocess.call(process_group) subprocess.check_call(process_group)
subprocess.check_output(process_group) subprocess.getoutput(encoding) subprocess.getoutput(errors)
subprocess.getstatusoutput(encoding) subprocess.getstatusoutput(errors)
subprocess.run(process_group) sys.exception tempfile.SpooledTemporaryFile.detach
tempfile.SpooledTemporaryFile.read1 tempfile.SpooledTemporaryFile.readable
tempfile.SpooledTemporaryFile.readinto tempfile.SpooledTemporaryFile.readinto1
tempfile.SpooledTemporaryFile.seekable tempfile.SpooledTemporaryFile.writable termios.tcgetwinsize
termios.tcsetwinsize tomllib traceback.FrameSummary(colno) traceback.FrameSummary(end_colno)
traceback.FrameSummary(end_lineno) traceback.FrameSummary.colno traceback.FrameSummary.end_colno
traceback.FrameSummary.end_lineno traceback.StackSummary.format_frame_summary
traceback.TracebackException(max_group_depth) traceback.TracebackException(max_group_width)
traceback.TracebackException.format(_ctx)
traceback.TracebackException.from_exception(max_group_depth)
traceback.TracebackException.from_exception(max_group_width) traceback.TracebackException.print
traceback._Anchors traceback._ExceptionPrintContext types.CodeType(17) types.CodeType(18)
types.CodeType.replace(co_exceptiontable) types.CodeType.replace(co_qualname) typing.LiteralString
typing.Never typing.NotRequired typing.Required typing.Self typing.TypeVarTuple typing.Unpack
typing._AnyMeta typing._NotIterable typing._UnpackGenericAlias typing.assert_never
typing.assert_type typing.clear_overloads typing.dataclass_transform typing.get_overloads
typing.reveal_type unittest.async_case.IsolatedAsyncioTestCase.enterAsyncContext
unittest.case.TestCase.enterClassContext unittest.case.TestCase.enterContext
unittest.case.enterModuleContext unittest.doModuleCleanups unittest.enterModuleContext
unittest.mock.open_spec unittest.runner._SubTest unittest.test.test_async_case.LacksEnter
unittest.test.test_async_case.LacksEnterAndExit unittest.test.test_async_case.LacksExit
unittest.test.test_async_case.TestAsyncCase.test_deprecation_of_return_val_from_test
unittest.test.test_async_case.TestAsyncCase.test_enterAsyncContext
unittest.test.test_async_case.TestAsyncCase.test_enterAsyncContext_arg_errors
unittest.test.test_async_case.TestAsyncCase.test_setup_get_event_loop
unittest.test.test_async_case.TestCM unittest.test.test_break.TestBreak.default_repeats
unittest.test.test_break.TestBreak.withRepeats
unittest.test.test_case.Test_TestCase.test_deprecation_of_return_val_from_test
unittest.test.test_loader.TestObsoleteFunctions
unittest.test.test_loader.Test_TestLoader.test_loadTestsFromModule__TestCase_subclass_internals
unittest.test.test_loader.Test_TestLoader.test_loadTestsFromTestCase__from_FunctionTestCase
unittest.test.test_loader.Test_TestLoader.test_loadTestsFromTestCase__from_TestCase
unittest.test.test_result.Test_TextTestResult unittest.test.test_runner.CustomError
unittest.test.test_runner.CustomErrorRepr unittest.test.test_runner.LacksEnter
unittest.test.test_runner.LacksEnterAndExit unittest.test.test_runner.LacksExit
unittest.test.test_runner.TestCM unittest.test.test_runner.TestClassCleanup.test_enterClassContext
unittest.test.test_runner.TestClassCleanup.test_enterClassContext_arg_errors
unittest.test.test_runner.TestCleanUp.test_enterContext
unittest.test.test_runner.TestCleanUp.test_enterContext_arg_errors
unittest.test.test_runner.TestModuleCleanUp.test_enterModuleContext
unittest.test.test_runner.TestModuleCleanUp.test_enterModuleContext_arg_errors
unittest.test.testmock.testhelpers.SpecSignatureTest.test_autospec_signature_classmethod
unittest.test.testmock.testhelpers.SpecSignatureTest.test_autospec_signature_staticmethod
unittest.test.testmock.testhelpers.TestCallList.test_propertymock_bare
unittest.test.testmock.testhelpers.TestCallList.test_propertymock_side_effect
unittest.test.testmock.testpatch.PatchTest.test_autospec_classmethod_signature
unittest.test.testmock.testpatch.PatchTest.test_autospec_staticmethod_signature
urllib.parse.DefragResult.__getstate__ urllib.parse.DefragResultBytes.__getstate__
urllib.parse.ParseResult.__getstate__ urllib.parse.ParseResultBytes.__getstate__
urllib.parse.SplitResult.__getstate__ urllib.parse.SplitResultBytes.__getstate__
urllib.parse._Quoter urllib.request.FancyURLopener.http_error_308
urllib.request.HTTPRedirectHandler.http_error_308 warnings.catch_warnings(action)
warnings.catch_warnings(append) warnings.catch_warnings(category) warnings.catch_warnings(lineno)
wave._Chunk webbrowser.MacOSXOSAScript(0) wsgiref.types
xmlrpc.server.SimpleXMLRPCServer.allow_reuse_port zipfile.CompleteDirs.__getstate__
zipfile.Path.stem zipfile.Path.suffix zipfile.Path.suffixes zipfile.ZipFile(metadata_encoding)
zipfile.ZipFile.mkdir zlib.compress(3) zlib.compress(wbits)
""",
    (12,): """
opcode.is_pseudo opcode.oplists pathlib._DoubleRecursiveWildcardSelector pathlib._ParentSelector
""",
    (12, 13): """
ast._ast_Ellipsis
""",
    (12, 13, 14): """
importlib.metadata.DeprecatedNonAbstract typing._DeprecatedGenericAlias
""",
    (12, 13, 14, 15): """
_ast.ParamSpec _ast.TypeAlias _ast.TypeVar _ast.TypeVarTuple _ast.type_param
_asyncio.Task(eager_start) _asyncio.Task.get_context _asyncio.current_task _collections_abc.Buffer
_collections_abc._DeprecateByteStringMeta _io._BytesIOBuffer _io._IOBase.read(1) _pydatetime _pylong
_sha2 _sqlite3.connect(autocommit) _sre.template _thread.daemon_threads_allowed
_warnings.warn(skip_file_prefixes) array.array.__class_getitem__ ast.ParamSpec ast.TypeAlias
ast.TypeVar ast.TypeVarTuple ast.type_param
asyncio.base_events.BaseEventLoop.create_connection(all_errors)
asyncio.base_events.BaseEventLoop.shutdown_default_executor(1)
asyncio.base_events.BaseEventLoop.shutdown_default_executor(timeout)
asyncio.constants.THREAD_JOIN_TIMEOUT asyncio.create_eager_task_factory asyncio.eager_task_factory
asyncio.events.Handle.get_context asyncio.events.on_fork asyncio.runners.run(loop_factory)
asyncio.tasks.create_eager_task_factory asyncio.tasks.eager_task_factory
asyncio.unix_events.can_use_pidfd builtins.ImportError.name_from builtins.int.is_integer
builtins.type.__type_params__ calendar.APRIL calendar.AUGUST calendar.DECEMBER calendar.Day
calendar.FEBRUARY calendar.JANUARY calendar.JULY calendar.JUNE calendar.MARCH calendar.MAY
calendar.Month calendar.NOVEMBER calendar.OCTOBER calendar.SEPTEMBER collections._deque_iterator
collections.abc.Buffer csv.DictReader.__class_getitem__ csv.DictWriter.__class_getitem__
csv.QUOTE_NOTNULL csv.QUOTE_STRINGS ctypes.SIZEOF_TIME_T ctypes.c_time_t
dataclasses.make_dataclass(module) datetime.date.strftime(format)
datetime.datetime.fromtimestamp(timestamp) datetime.time.strftime(format) dis.hasarg dis.hasexc
fcntl.FICLONE fcntl.FICLONERANGE fractions.Fraction.is_integer genericpath.islink
gzip._WriteBufferStream http.HTTPStatus.is_client_error http.HTTPStatus.is_informational
http.HTTPStatus.is_redirection http.HTTPStatus.is_server_error http.HTTPStatus.is_success
http.client.HTTPConnection.get_proxy_response_headers
http.server.SimpleHTTPRequestHandler.index_pages importlib.metadata.PackageMetadata.get
importlib.readers.MultiplexedPath.joinpath(0) importlib.readers.MultiplexedPath.joinpath(2)
importlib.readers.MultiplexedPath.joinpath(3) importlib.readers.MultiplexedPath.joinpath(4)
importlib.readers.MultiplexedPath.joinpath(5) importlib.readers.MultiplexedPath.joinpath(6)
importlib.readers.MultiplexedPath.joinpath(7) importlib.readers.MultiplexedPath.joinpath(8)
importlib.readers.MultiplexedPath.joinpath(9)
importlib.util._incompatible_extension_module_restrictions inspect.AGEN_CLOSED inspect.AGEN_CREATED
inspect.AGEN_RUNNING inspect.AGEN_SUSPENDED inspect.BufferFlags inspect.getasyncgenlocals
inspect.getasyncgenstate inspect.markcoroutinefunction itertools.batched logging.Logger.getChildren
logging.getHandlerByName logging.getHandlerNames logging.logAsyncioTasks math.nextafter(steps)
math.sumprod multiprocessing.connection.deliver_challenge(3)
multiprocessing.connection.deliver_challenge(digest_name)
multiprocessing.queues.Queue.__class_getitem__ ntpath.isdevdrive ntpath.isjunction ntpath.splitroot
opcode.hasarg opcode.hasexc opcode.i opcode.op os.CLONE_FILES os.CLONE_FS os.CLONE_NEWCGROUP
os.CLONE_NEWIPC os.CLONE_NEWNET os.CLONE_NEWNS os.CLONE_NEWPID os.CLONE_NEWTIME os.CLONE_NEWUSER
os.CLONE_NEWUTS os.CLONE_SIGHAND os.CLONE_SYSVSEM os.CLONE_THREAD os.CLONE_VM os.path.isjunction
os.path.splitroot os.setns os.unshare pathlib.Path.exists(follow_symlinks)
pathlib.Path.glob(case_sensitive) pathlib.Path.is_junction pathlib.Path.rglob(case_sensitive)
pathlib.Path.walk pathlib.PurePath.match(case_sensitive) pathlib.PurePath.relative_to(walk_up)
pathlib.PurePath.with_segments pdb.Pdb.set_convenience_variable pickletools.read_stringnl(encoding)
posix.CLONE_FILES posix.CLONE_FS posix.CLONE_NEWCGROUP posix.CLONE_NEWIPC posix.CLONE_NEWNET
posix.CLONE_NEWNS posix.CLONE_NEWPID posix.CLONE_NEWTIME posix.CLONE_NEWUSER posix.CLONE_NEWUTS
posix.CLONE_SIGHAND posix.CLONE_SYSVSEM posix.CLONE_THREAD posix.CLONE_VM posix.DirEntry.is_junction
posix.setns posix.unshare posixpath.isjunction posixpath.splitroot random.Random.binomialvariate
random.Random.expovariate(0) random.binomialvariate socket.ETHERTYPE_ARP socket.ETHERTYPE_IP
socket.ETHERTYPE_IPV6 socket.ETHERTYPE_VLAN socket.ETH_P_ALL socket.IP_ADD_SOURCE_MEMBERSHIP
socket.IP_BLOCK_SOURCE socket.IP_DROP_SOURCE_MEMBERSHIP socket.IP_PKTINFO socket.IP_UNBLOCK_SOURCE
socket.TCP_CC_INFO socket.TCP_FASTOPEN_CONNECT socket.TCP_FASTOPEN_KEY socket.TCP_FASTOPEN_NO_COOKIE
socket.TCP_INQ socket.TCP_MD5SIG socket.TCP_MD5SIG_EXT socket.TCP_QUEUE_SEQ socket.TCP_REPAIR
socket.TCP_REPAIR_OPTIONS socket.TCP_REPAIR_QUEUE socket.TCP_REPAIR_WINDOW socket.TCP_SAVED_SYN
socket.TCP_SAVE_SYN socket.TCP_THIN_DUPACK socket.TCP_THIN_LINEAR_TIMEOUTS socket.TCP_TIMESTAMP
socket.TCP_TX_DELAY socket.TCP_ULP socket.TCP_ZEROCOPY_RECEIVE
socketserver.ForkingUnixDatagramServer socketserver.ForkingUnixStreamServer sqlite3.Connection(9)
sqlite3.Connection(autocommit) sqlite3.Connection.autocommit sqlite3.Connection.getconfig
sqlite3.Connection.load_extension(entrypoint) sqlite3.Connection.setconfig
sqlite3.LEGACY_TRANSACTION_CONTROL sqlite3.SQLITE_DBCONFIG_DEFENSIVE sqlite3.SQLITE_DBCONFIG_DQS_DDL
sqlite3.SQLITE_DBCONFIG_DQS_DML sqlite3.SQLITE_DBCONFIG_ENABLE_FKEY
sqlite3.SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER sqlite3.SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION
sqlite3.SQLITE_DBCONFIG_ENABLE_QPSG sqlite3.SQLITE_DBCONFIG_ENABLE_TRIGGER
sqlite3.SQLITE_DBCONFIG_ENABLE_VIEW sqlite3.SQLITE_DBCONFIG_LEGACY_ALTER_TABLE
sqlite3.SQLITE_DBCONFIG_LEGACY_FILE_FORMAT sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE
sqlite3.SQLITE_DBCONFIG_RESET_DATABASE sqlite3.SQLITE_DBCONFIG_TRIGGER_EQP
sqlite3.SQLITE_DBCONFIG_TRUSTED_SCHEMA sqlite3.SQLITE_DBCONFIG_WRITABLE_SCHEMA
sqlite3.dbapi2.LEGACY_TRANSACTION_CONTROL sqlite3.dbapi2.SQLITE_DBCONFIG_DEFENSIVE
sqlite3.dbapi2.SQLITE_DBCONFIG_DQS_DDL sqlite3.dbapi2.SQLITE_DBCONFIG_DQS_DML
sqlite3.dbapi2.SQLITE_DBCONFIG_ENABLE_FKEY sqlite3.dbapi2.SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER
sqlite3.dbapi2.SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION sqlite3.dbapi2.SQLITE_DBCONFIG_ENABLE_QPSG
sqlite3.dbapi2.SQLITE_DBCONFIG_ENABLE_TRIGGER sqlite3.dbapi2.SQLITE_DBCONFIG_ENABLE_VIEW
sqlite3.dbapi2.SQLITE_DBCONFIG_LEGACY_ALTER_TABLE sqlite3.dbapi2.SQLITE_DBCONFIG_LEGACY_FILE_FORMAT
sqlite3.dbapi2.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE sqlite3.dbapi2.SQLITE_DBCONFIG_RESET_DATABASE
sqlite3.dbapi2.SQLITE_DBCONFIG_TRIGGER_EQP sqlite3.dbapi2.SQLITE_DBCONFIG_TRUSTED_SCHEMA
sqlite3.dbapi2.SQLITE_DBCONFIG_WRITABLE_SCHEMA sre_parse.parse_template(pattern) ssl.OP_ENABLE_KTLS
ssl.OP_LEGACY_SERVER_CONNECT ssl.Options.OP_ENABLE_KTLS ssl.Options.OP_LEGACY_SERVER_CONNECT
statistics.correlation(method) sys.activate_stack_trampoline sys.deactivate_stack_trampoline
sys.getunicodeinternedsize sys.is_stack_trampoline_active
tempfile.NamedTemporaryFile(delete_on_close) tempfile.TemporaryDirectory(delete)
threading.setprofile_all_threads threading.settrace_all_threads token.EXCLAMATION token.FSTRING_END
token.FSTRING_MIDDLE token.FSTRING_START tty.cfmakecbreak tty.cfmakeraw types.get_original_bases
typing.ParamSpec(infer_variance) typing.SupportsAbs.__type_params__
typing.SupportsRound.__type_params__ typing.TypeAliasType typing.TypeVar(infer_variance)
typing._IdentityCallable typing.override unittest.main.TestProgram(durations)
unittest.result.TestResult.addDuration unittest.runner.TextTestResult(durations)
unittest.runner.TextTestRunner(durations) uuid.main wave.WAVE_FORMAT_EXTENSIBLE webbrowser.Edge
webbrowser.Epiphany zipfile.Path.glob zipfile.Path.is_symlink zipfile.Path.match
zipfile.Path.relative_to zipfile.Path.rglob zipfile._path zlib._ZlibDecompressor
""",
    (13,): """
argparse.BooleanOptionalAction(9) glob._Globber pathlib._abc
""",
    (13, 14): """
typing._Sentinel
""",
    (13, 14, 15): """
_android_support _blake2.blake2b(data) _blake2.blake2b(string) _blake2.blake2s(data)
_blake2.blake2s(string) _colorize _hashlib.new(data) _hashlib.openssl_md5(data)
_hashlib.openssl_sha1(data) _hashlib.openssl_sha224(data) _hashlib.openssl_sha256(data)
_hashlib.openssl_sha384(data) _hashlib.openssl_sha3_224(data) _hashlib.openssl_sha3_256(data)
_hashlib.openssl_sha3_384(data) _hashlib.openssl_sha3_512(data) _hashlib.openssl_sha512(data)
_hashlib.openssl_shake_128(data) _hashlib.openssl_shake_256(data) _interpchannels _interpqueues
_interpreters _ios_support _lsprof.profiler_entry.__replace__ _lsprof.profiler_subentry.__replace__
_opcode.get_executor _opcode.get_intrinsic1_descs _opcode.get_intrinsic2_descs _opcode.get_nb_ops
_opcode.has_arg _opcode.has_const _opcode.has_exc _opcode.has_free _opcode.has_jump
_opcode.has_local _opcode.has_name _opcode.is_valid _opcode_metadata _pyrepl _suggestions _sysconfig
_thread._ThreadHandle _thread.lock _thread.start_joinable_thread _wmi argparse.Action(11)
argparse.Action(deprecated) argparse.BooleanOptionalAction(deprecated) array.array.clear
ast.FunctionType(0) ast.FunctionType(1) ast.Interactive(0) ast.Module(0) ast.Module(1)
ast.PyCF_OPTIMIZED_AST ast.arguments(0) ast.arguments(1) ast.arguments(4) ast.comprehension(2)
ast.comprehension(3) ast.dump(show_empty) ast.parse(optimize) asyncio.EventLoop
asyncio.QueueShutDown asyncio.base_events.BaseEventLoop.create_server(keep_alive)
asyncio.base_events.BaseEventLoop.create_task(eager_start) asyncio.base_events.Server.abort_clients
asyncio.base_events.Server.close_clients asyncio.events.AbstractEventLoop.create_server(keep_alive)
asyncio.events.AbstractEventLoop.create_task(eager_start)
asyncio.events.AbstractEventLoop.create_unix_server(cleanup_socket)
asyncio.events.AbstractServer.abort_clients asyncio.events.AbstractServer.close_clients
asyncio.queues.Queue.shutdown asyncio.queues.QueueShutDown asyncio.tasks._AsCompletedIterator
asyncio.unix_events.EventLoop base64.z85decode base64.z85encode bdb.Bdb.dispatch_opcode
bdb.Bdb.set_stepinstr bdb.Bdb.user_opcode builtins.PythonFinalizationError
builtins._IncompleteInputError builtins.eval(globals) builtins.eval(locals) builtins.exec(globals)
builtins.exec(locals) builtins.function(6) builtins.function(kwdefaults) builtins.str.replace(count)
bz2.BZ2File.mode bz2.BZ2File.name code.InteractiveConsole(local_exit)
code.InteractiveConsole.push(2) code.InteractiveConsole.push(filename)
code.InteractiveInterpreter.showsyntaxerror(source) code.Quitter code.interact(5)
code.interact(local_exit) collections.abc._DeprecateByteStringMeta
concurrent.futures.InvalidStateError configparser.MultilineContinuationError
configparser.ParsingError(3) configparser.ParsingError(4) configparser.ParsingError(5)
configparser.ParsingError(6) configparser.ParsingError(7) configparser.ParsingError(8)
configparser.ParsingError(9) configparser.ParsingError.combine
configparser.RawConfigParser(allow_unnamed_section) configparser.UNNAMED_SECTION configparser._Line
configparser._ReadState configparser._UnnamedSection copy.replace dataclasses._FuncBuilder
datetime.date.__replace__ datetime.datetime.__replace__ datetime.time.__replace__ dbm.sqlite3
decimal.DecimalTuple.__replace__ difflib.Match.__replace__ dis.ArgResolver
dis.Bytecode(show_offsets) dis.Formatter dis.Instruction.__replace__ dis.Instruction.baseopcode
dis.Instruction.baseopname dis.Instruction.cache_info dis.Instruction.cache_offset
dis.Instruction.end_offset dis.Instruction.jump_target dis.Instruction.label
dis.Instruction.line_number dis.Instruction.oparg dis.Instruction.start_offset
dis._ExceptionTableEntryBase dis.dis(show_offsets) dis.disassemble(show_offsets)
dis.distb(show_offsets) dis.hasjump dis.name dis.op dis.print_instructions
doctest.TestResults.__replace__ email.errors.HeaderWriteError email.generator.HeaderWriteError
email.policy.EmailPolicy.verify_generated_headers email.utils.supports_strict_parsing enum.EnumDict
fcntl.F_GETOWN_EX fcntl.F_GET_FILE_RW_HINT fcntl.F_GET_RW_HINT fcntl.F_OWNER_PGRP fcntl.F_OWNER_PID
fcntl.F_OWNER_TID fcntl.F_SEAL_FUTURE_WRITE fcntl.F_SETOWN_EX fcntl.F_SET_FILE_RW_HINT
fcntl.F_SET_RW_HINT fcntl.RWH_WRITE_LIFE_EXTREME fcntl.RWH_WRITE_LIFE_LONG
fcntl.RWH_WRITE_LIFE_MEDIUM fcntl.RWH_WRITE_LIFE_NONE fcntl.RWH_WRITE_LIFE_NOT_SET
fcntl.RWH_WRITE_LIFE_SHORT filecmp.dircmp(shallow) genericpath.isdevdrive genericpath.isjunction
genericpath.lexists glob._StringGlobber glob.translate grp.struct_group.__replace__
http.HTTPStatus.CONTENT_TOO_LARGE http.HTTPStatus.RANGE_NOT_SATISFIABLE
http.HTTPStatus.UNPROCESSABLE_CONTENT http.HTTPStatus.URI_TOO_LONG http.client.CONTENT_TOO_LARGE
http.client.RANGE_NOT_SATISFIABLE http.client.UNPROCESSABLE_CONTENT http.client.URI_TOO_LONG
imaplib.IMAP4.setannotation(mailbox) importlib.machinery.AppleFrameworkLoader
importlib.metadata.Distribution.origin importlib.metadata.Pair.__replace__
importlib.metadata.SimplePath.exists importlib.metadata.SimplePath.read_bytes
importlib.metadata._meta.SimplePath.read_text(1)
importlib.metadata._meta.SimplePath.read_text(encoding) importlib.metadata.diagnose
importlib.resources.Anchor importlib.resources._functional inspect.ArgInfo.__replace__
inspect.Arguments.__replace__ inspect.Attribute.__replace__ inspect.ClosureVars.__replace__
inspect.FrameInfo.__replace__ inspect.FullArgSpec.__replace__ inspect.Parameter.__replace__
inspect.Signature.__replace__ inspect.Signature.format inspect.Traceback.__replace__
ipaddress.IPv4Address.ipv6_mapped logging.LoggerAdapter(3) logging.LoggerAdapter(merge_extra)
lzma.LZMAFile.mode lzma.LZMAFile.name mailbox.Maildir.add_flag mailbox.Maildir.get_flags
mailbox.Maildir.get_info mailbox.Maildir.remove_flag mailbox.Maildir.set_flags
mailbox.Maildir.set_info marshal.dump(allow_code) marshal.dumps(allow_code) marshal.load(allow_code)
marshal.loads(allow_code) math.fma mimetypes.MimeTypes.guess_file_type mimetypes.guess_file_type
mmap.MAP_32BIT mmap.MAP_NORESERVE mmap.mmap(trackfd) mmap.mmap.seekable
multiprocessing.forkserver.main(sys_argv) multiprocessing.managers.DictProxy.__class_getitem__
multiprocessing.managers.ListProxy.__class_getitem__ multiprocessing.managers._BaseDictProxy
multiprocessing.resource_tracker.cleanup_noop multiprocessing.shared_memory.SharedMemory(track)
ntpath.isreserved opcode.hasjump os.POSIX_SPAWN_CLOSEFROM os.TFD_CLOEXEC os.TFD_NONBLOCK
os.TFD_TIMER_ABSTIME os.TFD_TIMER_CANCEL_ON_SET os.grantpt os.path.isdevdrive os.posix_openpt
os.process_cpu_count os.ptsname os.stat_result.__replace__ os.statvfs_result.__replace__
os.terminal_size.__replace__ os.timerfd_create os.timerfd_gettime os.timerfd_gettime_ns
os.timerfd_settime os.timerfd_settime_ns os.unlockpt pathlib.Path.from_uri
pathlib.Path.glob(recurse_symlinks) pathlib.Path.group(follow_symlinks)
pathlib.Path.is_dir(follow_symlinks) pathlib.Path.is_file(follow_symlinks)
pathlib.Path.owner(follow_symlinks) pathlib.Path.read_text(3) pathlib.Path.read_text(newline)
pathlib.Path.rglob(recurse_symlinks) pathlib.PurePath.full_match pathlib.PurePath.parser
pathlib.PurePosixPath.parser pathlib.PureWindowsPath.parser pathlib.UnsupportedOperation
pathlib._local pdb.Pdb.MAX_CHAINED_EXCEPTION_DEPTH pdb.Pdb.do_exceptions
pdb.Pdb.interaction(tb_or_exc) pdb.Pdb.message(2) pdb.Pdb.message(end) pdb.Pdb.user_opcode
pdb._ExecutableTarget pdb._PdbInteractiveConsole pdb._ZipTarget pdb.find_first_executable_line
pkgutil.ModuleInfo.__replace__ platform.AndroidVer platform.IOSVersionInfo platform.android_ver
platform.ios_ver platform.uname_result.__replace__ plistlib.dump(aware_datetime)
plistlib.dumps(aware_datetime) plistlib.load(aware_datetime) plistlib.loads(aware_datetime)
posix.POSIX_SPAWN_CLOSEFROM posix.TFD_CLOEXEC posix.TFD_NONBLOCK posix.TFD_TIMER_ABSTIME
posix.TFD_TIMER_CANCEL_ON_SET posix.grantpt posix.posix_openpt posix.ptsname
posix.sched_param.__replace__ posix.timerfd_create posix.timerfd_gettime posix.timerfd_gettime_ns
posix.timerfd_settime posix.timerfd_settime_ns posix.times_result.__replace__
posix.uname_result.__replace__ posix.unlockpt posix.waitid_result.__replace__ posixpath.isdevdrive
pstats.FunctionProfile.__replace__ pstats.StatsProfile.__replace__ pwd.struct_passwd.__replace__
pydoc.HTMLDoc.parentlink pydoc.pager(2) pydoc.pager(title) pydoc.parentname queue.Queue.shutdown
queue.ShutDown random.main re.PatternError re._ZeroSentinel readline.backend
resource.struct_rusage.__replace__ sched.Event.__replace__ selectors.SelectorKey.__replace__
shutil.chown(dir_fd) shutil.chown(follow_symlinks) signal.struct_siginfo.__replace__
site.gethistoryfile site.register_readline socket.NI_IDN socket.SO_BINDTOIFINDEX
sqlite3.Connection.iterdump(filter) ssl.DefaultVerifyPaths.__replace__ ssl.HAS_PSK
ssl.Purpose.__replace__ ssl.SSLContext.set_psk_client_callback
ssl.SSLContext.set_psk_server_callback ssl.SSLObject.get_unverified_chain
ssl.SSLObject.get_verified_chain ssl.SSLSocket.get_unverified_chain ssl.SSLSocket.get_verified_chain
stat.SF_DATALESS stat.SF_FIRMLINK stat.SF_RESTRICTED stat.SF_SETTABLE stat.UF_DATAVAULT
stat.UF_SETTABLE stat.UF_TRACKED statistics.LinearRegression.__replace__ statistics.kde
statistics.kde_random statistics.pi subprocess._del_safe symtable.SymbolTableType symtable.main
syslog.LOG_FTP tarfile.TarFile(14) tarfile.TarFile(stream) termios.EXTPROC termios.IUTF8
threading._DeleteDummyThreadOnDel time.struct_time.__replace__ tokenize.TokenInfo.__replace__
tokenize.Untokenizer.escape_brackets trace.CoverageResults.write_results(ignore_missing_files)
traceback.TracebackException(save_exc_type) traceback.TracebackException.exc_type
traceback.TracebackException.exc_type_str traceback.TracebackException.format_exception_only(_depth)
traceback.TracebackException.format_exception_only(show_group)
traceback.format_exception_only(show_group) types.CapsuleType types.FunctionType(6)
types.FunctionType(kwdefaults) types.SimpleNamespace.__replace__ typing.NoDefault
typing.ParamSpec(default) typing.ParamSpec.has_default typing.ReadOnly typing.TypeIs
typing.TypeVar(default) typing.TypeVar.has_default typing._TypedCacheSpecialForm
typing.get_protocol_members typing.is_protocol
unittest.async_case.IsolatedAsyncioTestCase.loop_factory unittest.case._AssertNotWarnsContext
unittest.mock.ThreadingMixin unittest.mock.ThreadingMock urllib.parse.DefragResult.__replace__
urllib.parse.DefragResultBytes.__replace__ urllib.parse.ParseResult.__replace__
urllib.parse.ParseResultBytes.__replace__ urllib.parse.SplitResult.__replace__
urllib.parse.SplitResultBytes.__replace__ urllib.robotparser.RequestRate.__replace__
venv.EnvBuilder(scm_ignore_files) venv.EnvBuilder.create_git_ignore_file
venv.create(scm_ignore_files) warnings.deprecated webbrowser.parse_args
xml.etree.ElementTree.XMLParser.flush xml.etree.ElementTree.XMLPullParser.flush
xml.sax.expatreader.ExpatParser.flush zipfile.CompleteDirs.inject zipfile.ZipInfo.compress_level
zipfile._Extra
""",
    (14,): """
argparse.HelpFormatter(5) argparse.HelpFormatter(color) collections.heapq glob._PathGlobber
pathlib.DirEntryInfo pathlib.PathInfo pathlib.copy_info pathlib.magic_open typing._LazyAnnotationLib
""",
    (14, 15): """
_apple_support _ast.Interpolation _ast.TemplateStr _ast_unparse _asyncio.all_tasks
_asyncio.future_add_to_awaited_by _asyncio.future_discard_from_awaited_by _ctypes.CField
_ctypes.dllist _decimal.IEEEContext _functools.Placeholder _functools._PlaceholderType
_heapq.heapify_max _heapq.heappop_max _heapq.heappush_max _heapq.heappushpop_max
_heapq.heapreplace_max _hmac _opcode.get_special_method_names _operator.is_none
_operator.is_not_none _posixsubprocess.fork_exec(22) _py_warnings _pydecimal.IEEEContext
_pyio.Reader _pyio.Writer _remote_debugging _thread.RLock.locked _thread.set_name _types _zstd
annotationlib argparse.ArgumentParser(color) argparse.ArgumentParser(suggest_on_error)
ast.AST.__replace__ ast.Interpolation ast.TemplateStr ast.compare ast.main(1) ast.main(args)
asyncio.FrameCallGraphEntry asyncio.FutureCallGraph asyncio.capture_call_graph
asyncio.events._AbstractEventLoopPolicy asyncio.events._BaseDefaultEventLoopPolicy
asyncio.events._ThreadSafeHandle asyncio.format_call_graph asyncio.future_add_to_awaited_by
asyncio.future_discard_from_awaited_by asyncio.futures.future_add_to_awaited_by
asyncio.futures.future_discard_from_awaited_by asyncio.graph asyncio.print_call_graph
asyncio.taskgroups.TaskGroup.create_task(eager_start) asyncio.tasks.create_task(eager_start)
asyncio.tools asyncio.unix_events._DefaultEventLoopPolicy asyncio.unix_events._PidfdChildWatcher
asyncio.unix_events._ThreadedChildWatcher bdb.Bdb(2) bdb.Bdb(backend) bdb.Bdb.disable_current_event
bdb.Bdb.restart_events bdb.Bdb.set_enterframe bdb.Bdb.start_trace bdb.Bdb.stop_trace
bdb._MonitoringTracer builtins.bytearray.resize builtins.classmethod.__annotate__
builtins.classmethod.__class_getitem__ builtins.complex.from_number builtins.float.from_number
builtins.map(strict) builtins.memoryview.__class_getitem__ builtins.memoryview.count
builtins.memoryview.index builtins.staticmethod.__annotate__ builtins.staticmethod.__class_getitem__
builtins.type.__annotate__ calendar._CLIDemoCalendar calendar._CLIDemoLocaleCalendar
codeop.PyCF_ONLY_AST codeop.compile_command(4) codeop.compile_command(flags) compression
concurrent.futures.InterpreterPoolExecutor concurrent.futures._base.Executor.map(buffersize)
concurrent.futures.interpreter concurrent.futures.process.ProcessPoolExecutor.kill_workers
concurrent.futures.process.ProcessPoolExecutor.terminate_workers
concurrent.futures.process._ExecutorManagerThread.terminate_broken(2)
concurrent.futures.process._ExecutorManagerThread.terminate_broken(bpe_message)
concurrent.futures.thread.ThreadPoolExecutor.BROKEN
concurrent.futures.thread.ThreadPoolExecutor.prepare_context concurrent.futures.thread.WorkerContext
concurrent.futures.thread._WorkItem.run(1) concurrent.futures.thread._WorkItem.run(ctx)
concurrent.interpreters configparser.InvalidWriteError configparser.UnnamedSectionDisabledError
configparser._CommentSpec copyreg.pickle_super ctypes.CField ctypes._PointerTypeCache ctypes._layout
ctypes.c_double_complex ctypes.c_float_complex ctypes.c_longdouble_complex ctypes.memoryview_at
ctypes.py_object.__class_getitem__ ctypes.util.dllist ctypes.wintypes.HCONV
ctypes.wintypes.HCONVLIST ctypes.wintypes.HCURSOR ctypes.wintypes.HDDEDATA ctypes.wintypes.HDROP
ctypes.wintypes.HFILE ctypes.wintypes.HRESULT ctypes.wintypes.HSZ dataclasses.Field(9)
dataclasses.Field(doc) dataclasses.Field.doc dataclasses.field(doc)
dataclasses.make_dataclass(decorator) datetime.date.strptime datetime.time.strptime
decimal.Decimal.from_number decimal.IEEEContext decimal.IEEE_CONTEXT_MAX_BITS
dis.Bytecode(show_positions) dis.Instruction.make dis.dis(show_positions)
dis.disassemble(show_positions) dis.distb(show_positions) email._header_value_parser.MessageIDList
email._header_value_parser.make_parenthesis_pairs email._header_value_parser.make_quoted_pairs
email._header_value_parser.parse_message_ids email._policybase.validate_header_name
email.headerregistry.ReferencesHeader email.policy.validate_header_name errno.EHWPOISON
faulthandler.dump_c_stack faulthandler.enable(3) faulthandler.enable(c_stack) fnmatch.filterfalse
fractions.Fraction.from_number functools.Placeholder functools._PlaceholderType
functools._singledispatchmethod_get functools.reduce(initial) getpass.getpass(echo_char)
glob._GlobberBase heapq.heapify_max heapq.heappop_max heapq.heappush_max heapq.heappushpop_max
heapq.heapreplace_max html.parser.HTMLParser.RCDATA_CONTENT_ELEMENTS html.parser.html5_entities
http.server.HTTPSServer http.server.ThreadingHTTPSServer imaplib.IMAP4.file imaplib.IMAP4.idle
imaplib.Idler inspect.CO_HAS_DOCSTRING inspect.CO_METHOD
inspect.Signature.from_callable(annotation_format)
inspect.formatannotation(quote_annotation_strings) inspect.ispackage
inspect.signature(annotation_format) io.Reader io.Writer logging.handlers.SysLogHandler(4)
logging.handlers.SysLogHandler(timeout) multiprocessing.context.DefaultContext(0)
multiprocessing.forkserver.AuthenticationError multiprocessing.forkserver.main(authkey_r)
multiprocessing.managers.AcquirerProxy.locked multiprocessing.managers.BaseListProxy.clear
multiprocessing.managers.BaseListProxy.copy multiprocessing.managers.DictProxy.fromkeys
multiprocessing.managers.SetProxy multiprocessing.managers.SyncManager.set
multiprocessing.managers._BaseSetProxy multiprocessing.popen_fork.Popen.interrupt
multiprocessing.process.BaseProcess.interrupt multiprocessing.synchronize.SemLock.locked
multiprocessing.util.WARNING multiprocessing.util.warn opcode.m operator.is_none
operator.is_not_none os.SCHED_DEADLINE os.SCHED_NORMAL os.readinto os.reload_environ
pathlib.Path.copy pathlib.Path.copy_into pathlib.Path.info pathlib.Path.move pathlib.Path.move_into
pathlib.PurePath.is_relative_to(other) pathlib.PurePath.relative_to(other) pathlib._os
pathlib.copyfile2 pathlib.copyfileobj pathlib.ensure_different_files pathlib.ensure_distinct_paths
pathlib.errorcode pathlib.types pdb.Pdb(7) pdb.Pdb(8) pdb.Pdb(9) pdb.Pdb(backend) pdb.Pdb(colorize)
pdb.Pdb(mode) pdb.Pdb.checkline(3) pdb.Pdb.checkline(module_globals)
pdb.Pdb.complete_multiline_names pdb.Pdb.curframe_locals pdb.Pdb.print_stack_trace(1)
pdb.Pdb.print_stack_trace(count) pdb.Pdb.rlcompleter pdb.Pdb.set_trace_async pdb._PdbClient
pdb._PdbServer pdb.attach pdb.exit_with_permission_help_text pdb.get_default_backend pdb.parse_args
pdb.set_default_backend pdb.set_trace(commands) pdb.set_trace_async platform.invalidate_caches
posix.SCHED_DEADLINE posix.SCHED_NORMAL posix.readinto select.EPOLLWAKEUP socket.IPV6_RECVERR
socket.IP_FREEBIND socket.IP_RECVERR socket.IP_RECVORIGDSTADDR socket.IP_RECVTTL
socket.SO_ORIGINAL_DST socket.VMADDR_CID_LOCAL sqlite3.Connection.enable_load_extension
sqlite3.Connection.load_extension sre_constants.CH_NEGATE ssl.HAS_PHA string.templatelib
symtable.Symbol.is_comp_cell symtable.Symbol.is_comp_iter symtable.Symbol.is_free_class
symtable.Symbol.is_type_parameter sys.is_remote_debug_enabled sys.remote_exec
tarfile.LinkFallbackError tarfile.TarFile.makelink_with_filter tarfile.TarFile.open(level)
tarfile.TarFile.open(options) tarfile.TarFile.open(zstd_dict) tarfile.TarFile.zstopen
threading.Thread(context) token.TSTRING_END token.TSTRING_MIDDLE token.TSTRING_START
tokenize.Untokenizer.add_backslash_continuation types.UnionType.__class_getitem__
typing.ForwardRef.evaluate typing.ParamSpec.evaluate_default typing.TypeVar.evaluate_bound
typing.TypeVar.evaluate_constraints typing.TypeVar.evaluate_default typing._UnionGenericAliasMeta
typing.evaluate_forward_ref typing.get_type_hints(format) unittest.case.TestCase.assertEndsWith
unittest.case.TestCase.assertHasAttr unittest.case.TestCase.assertIsSubclass
unittest.case.TestCase.assertNotEndsWith unittest.case.TestCase.assertNotHasAttr
unittest.case.TestCase.assertNotIsSubclass unittest.case.TestCase.assertNotStartsWith
unittest.case.TestCase.assertStartsWith urllib.request.pathname2url(add_scheme)
urllib.request.url2pathname(require_scheme) urllib.request.url2pathname(resolve_host)
urllib.robotparser.merge_entries urllib.robotparser.normalize urllib.robotparser.normalize_pattern
urllib.robotparser.normalize_uri urllib.robotparser.translate_pattern uuid.MAX uuid.NIL uuid.uuid6
uuid.uuid7 uuid.uuid8 warnings._Lock zipfile.LZMADecompressor.needs_input zipfile.ZIP_ZSTANDARD
zipfile.ZSTANDARD_VERSION
""",
    (15,): """
_collections_abc._deprecated_ByteString _frozen_importlib_external.FileFinder.discover
_frozen_importlib_external.PathFinder.discover
_frozen_importlib_external.SourceLoader.source_to_code(3)
_frozen_importlib_external.SourceLoader.source_to_code(fullname) _interpqueues.create(1)
_interpqueues.create(2) _interpqueues.create(fallback) _interpqueues.put(2) _interpqueues.put(3)
_interpqueues.put(fallback) _math_integer _ssl.get_sigalgs argparse.ArgumentParser.format_help(1)
argparse.ArgumentParser.format_help(formatter) argparse.ArgumentParser.format_usage(1)
argparse.ArgumentParser.format_usage(formatter) argparse._ColorlessTheme ast.DictComp.value
ast.Import.is_lazy ast.ImportFrom.is_lazy ast.dump(color) ast.parse(module)
asyncio.tools.display_awaited_by_tasks_table(2)
asyncio.tools.display_awaited_by_tasks_table(retries) asyncio.tools.display_awaited_by_tasks_tree(2)
asyncio.tools.display_awaited_by_tasks_tree(retries) base64.a85decode(canonical)
base64.b16decode(ignorechars) base64.b16encode(wrapcol) base64.b32decode(canonical)
base64.b32decode(ignorechars) base64.b32decode(padded) base64.b32encode(padded)
base64.b32encode(wrapcol) base64.b32hexdecode(canonical) base64.b32hexdecode(ignorechars)
base64.b32hexdecode(padded) base64.b32hexencode(padded) base64.b32hexencode(wrapcol)
base64.b64decode(canonical) base64.b64decode(ignorechars) base64.b64decode(padded)
base64.b64encode(padded) base64.b64encode(wrapcol) base64.b85decode(canonical)
base64.b85decode(ignorechars) base64.b85encode(wrapcol) base64.urlsafe_b64decode(padded)
base64.urlsafe_b64encode(padded) binascii.ASCII85_ALPHABET binascii.BASE32HEX_ALPHABET
binascii.BASE32_ALPHABET binascii.BASE64_ALPHABET binascii.BASE85_ALPHABET binascii.BINHEX_ALPHABET
binascii.CRYPT_ALPHABET binascii.URLSAFE_BASE64_ALPHABET binascii.UU_ALPHABET binascii.Z85_ALPHABET
binascii.a2b_ascii85 binascii.a2b_base32 binascii.a2b_base64(alphabet)
binascii.a2b_base64(canonical) binascii.a2b_base64(ignorechars) binascii.a2b_base64(padded)
binascii.a2b_base85 binascii.a2b_hex(ignorechars) binascii.b2a_ascii85 binascii.b2a_base32
binascii.b2a_base64(alphabet) binascii.b2a_base64(padded) binascii.b2a_base64(wrapcol)
binascii.b2a_base85 binascii.unhexlify(ignorechars) builtins.ImportCycleError
builtins.bytearray.replace(count) builtins.bytearray.take_bytes builtins.bytes.replace(count)
builtins.compile(module) builtins.frozendict builtins.sentinel builtins.slice.__class_getitem__
calendar.HTMLCalendar.formatmonthpage calendar.standalone_month_abbr calendar.standalone_month_name
collections.abc._deprecated_ByteString dataclasses._AutoDocstring decimal.SPEC_VERSION
difflib.unified_diff(color) doctest.DocTestRunner.report_skip doctest._DocTestCaseRunner
faulthandler.dump_traceback(max_threads) faulthandler.dump_traceback_later(max_threads)
faulthandler.enable(max_threads) faulthandler.register(max_threads) genericpath.ALL_BUT_LAST
getpass._PasswordLineEditor http.client.HTTPConnection(max_response_headers)
http.client.HTTPSConnection(max_response_headers)
http.server.SimpleHTTPRequestHandler(extra_response_headers)
http.server.SimpleHTTPRequestHandler.default_content_type
importlib.abc.InspectLoader.source_to_code(3) importlib.abc.InspectLoader.source_to_code(fullname)
importlib.abc.MetaPathFinder.discover importlib.abc.PathEntryFinder.discover
importlib.metadata.ExceptionTrap importlib.metadata.MetadataNotFound
importlib.metadata._EntryPointMatch importlib.metadata._adapters.RawPolicy
importlib.metadata._context importlib.metadata._functools.noop
importlib.metadata._functools.passthrough importlib.metadata._itertools.bucket
importlib.metadata._typing importlib.metadata.bucket importlib.metadata.noop
importlib.metadata.passthrough inspect.getdoc(fallback_to_class_doc)
inspect.getdoc(inherit_class_doc) inspect.getfullargspec(annotation_format)
json.decoder.JSONDecoder(array_hook) math.fmax math.fmin math.isnormal math.issubnormal math.signbit
mmap.MS_ASYNC mmap.MS_INVALIDATE mmap.MS_SYNC mmap.mmap.flush(flags) mmap.mmap.set_name
multiprocessing.context.BaseContext.set_forkserver_preload(on_error)
multiprocessing.forkserver.ForkServer.set_forkserver_preload(on_error)
multiprocessing.forkserver.main(on_error) ntpath.ALL_BUT_LAST os.AT_NO_AUTOMOUNT os.NODEV
os._clearenv os.makedirs(parent_mode) pathlib.Path.mkdir(parent_mode) pathlib._Info pathlib.vfsopen
pathlib.vfspath pdb.PdbPyReplInput pkgutil.resolve_name(strict) posix.AT_NO_AUTOMOUNT posix.NODEV
posixpath.ALL_BUT_LAST pprint.PrettyPrinter(expand) pprint.pformat(expand) pprint.pp(expand)
pprint.pprint(expand) profiling pstats.SampledStats pstats.Stats.print_call_subheading
pstats.StatsLoaderShim pstats.stats_factory pydoc.Doc.STDLIB_DIR re.Pattern.prefixmatch
re.prefixmatch readline.get_pre_input_hook resource.RLIM_SAVED_CUR resource.RLIM_SAVED_MAX
shelve.DbfilenameShelf(deserializer) shelve.DbfilenameShelf(serializer) shelve.Shelf(deserializer)
shelve.Shelf(serializer) shelve.Shelf.reorganize shelve.ShelveError shelve.open(deserializer)
shelve.open(serializer) site.StartupState sqlite3.SQLITE_KEYWORDS sqlite3._completer
sqlite3.dbapi2.SQLITE_KEYWORDS ssl.HAS_PSK_TLS13 ssl.SSLContext.get_groups
ssl.SSLContext.set_ciphersuites ssl.SSLContext.set_client_sigalgs ssl.SSLContext.set_groups
ssl.SSLContext.set_server_sigalgs ssl.SSLObject.client_sigalg ssl.SSLObject.group
ssl.SSLObject.server_sigalg ssl.SSLSocket.client_sigalg ssl.SSLSocket.group
ssl.SSLSocket.server_sigalg ssl._GiveupOnSSLSendfile ssl.get_sigalgs stat.STATX_ATTR_APPEND
stat.STATX_ATTR_AUTOMOUNT stat.STATX_ATTR_COMPRESSED stat.STATX_ATTR_DAX stat.STATX_ATTR_ENCRYPTED
stat.STATX_ATTR_IMMUTABLE stat.STATX_ATTR_MOUNT_ROOT stat.STATX_ATTR_NODUMP stat.STATX_ATTR_VERITY
stat.STATX_ATTR_WRITE_ATOMIC symtable.Function.get_cells symtable.Symbol.is_cell
symtable.symtable(module) sys.abi_info sys.get_lazy_imports sys.get_lazy_imports_filter
sys.lazy_modules sys.set_lazy_imports sys.set_lazy_imports_filter tarfile.TarFile(15)
tarfile.TarFile(mtime) threading._concurrent_tee threading.concurrent_tee
threading.serialize_iterator threading.synchronized_iterator timeit.Timer.autorange(2)
timeit.Timer.autorange(target_time) timeit.default_target_time traceback._ShutdownTheme
types.FrameLocalsProxyType types.LazyImportType typing.NoExtraItems typing.TypeForm
typing._TypeFormForm typing.disjoint_base unicodedata.block unicodedata.extended_pictographic
unicodedata.grapheme_cluster_break unicodedata.indic_conjunct_break unicodedata.isxidcontinue
unicodedata.isxidstart unicodedata.iter_graphemes unittest.case.TestCase.assertLogs(3)
unittest.case.TestCase.assertLogs(formatter) urllib.parse._ResultBase
urllib.parse.urldefrag(missing_as_none) urllib.parse.urlparse(missing_as_none)
urllib.parse.urlsplit(missing_as_none) urllib.parse.urlunparse(keep_empty)
urllib.parse.urlunsplit(keep_empty) warnings.WarningMessage(8) warnings.WarningMessage(module)
wave.WAVE_FORMAT_IEEE_FLOAT wave.Wave_read.getformat wave.Wave_write.getformat
wave.Wave_write.setformat xml.is_valid_name xml.is_valid_text xml.utils zipfile._path._functools
zlib.adler32_combine zlib.crc32_combine
""",
}
LAST_WORDS = """
ACKNOWLEDGE AF_QIPCRTR AGEN_CLOSED AGEN_CREATED AGEN_RUNNING AGEN_SUSPENDED ALL_BUT_LAST APRIL
ASCII85_ALPHABET ASYNC AT_NO_AUTOMOUNT AUGUST AWAIT AbstractChildWatcher AbstractEventLoopPolicy
Action Anchor AndroidVer AppProtocolState AppleFrameworkLoader ArgResolver ArgSpec Argparse
ArgumentError ArgumentParser Ast AuthenticationError BASE32HEX_ALPHABET BASE32_ALPHABET
BASE64_ALPHABET BASE85_ALPHABET BINHEX_ALPHABET BROKEN BackgroundStyle Barrier BaseChildWatcher
BaseDefaultEventLoopPolicy BaseExceptionGroup BaseManager Bdb BigEndianUnion BinaryReader
BinaryWriter Blob BooleanOptionalAction BrokenBarrierError Buffer BufferFlags ByteString Bytecode
Bytes CALL CAN_RAW_ERR_FILTER CField CGIHTTPRequestHandler CH_NEGATE CLONE_FILES CLONE_FS
CLONE_NEWCGROUP CLONE_NEWIPC CLONE_NEWNET CLONE_NEWNS CLONE_NEWPID CLONE_NEWTIME CLONE_NEWUSER
CLONE_NEWUTS CLONE_SIGHAND CLONE_SYSVSEM CLONE_THREAD CLONE_VM CONFORM CONTENT_TOO_LARGE CONTINUOUS
CO_HAS_DOCSTRING CO_METHOD CRYPT_ALPHABET Calendar CapsuleType Charset CodeType Connection
CoroWrapper CursesColors CustomError CustomErrorRepr DECEMBER Day DbfilenameShelf DefaultContext
DefaultEventLoopPolicy DeletePointerTestCase Deprecated DeprecatedList DeprecatedNonAbstract
DeprecatedTuple Difflib DirEntryInfo EHWPOISON EJECT EPOLLWAKEUP ETHERTYPE_ARP ETHERTYPE_IP
ETHERTYPE_IPV6 ETHERTYPE_VLAN ETH_P_ALL EXCLAMATION EXTENDED_ARG EXTPROC Edge Ellipsis EnumCheck
EnumDict EnumType EnvBuilder Epiphany EventLoop ExceptionGroup ExceptionTrap ExecError FEBRUARY
FICLONE FICLONERANGE FLOW_CONTROL_HIGH_WATER_SSL_READ FLOW_CONTROL_HIGH_WATER_SSL_WRITE FSTRING_END
FSTRING_MIDDLE FSTRING_START FTP_TLS F_GETOWN_EX F_GET_FILE_RW_HINT F_GET_RW_HINT F_OWNER_PGRP
F_OWNER_PID F_OWNER_TID F_SEAL_FUTURE_WRITE F_SETOWN_EX F_SET_FILE_RW_HINT F_SET_RW_HINT
FancyCompleter FancyURLopener FastChildWatcher FastLookup February Field Finder FlagBoundary
ForkingUnixDatagramServer ForkingUnixStreamServer Formatter FrameCallGraphEntry FrameLocalsProxyType
FrameSummary FunctionType FutureCallGraph GCMonitor GCStatsInfo Galeon Generic Grail HAS_PHA HAS_PSK
HAS_PSK_TLS13 HCONV HCONVLIST HCURSOR HDDEDATA HDROP HFILE HRESULT HSZ HTTPConnection HTTPMethod
HTTPSConnection HTTPSServer HeaderWriteError HelpFormatter HttpServer IEEEContext
IEEE_CONTEXT_MAX_BITS IMAP4_SSL IMPORT_NAME IOSVersionInfo IPV6_RECVERR IP_ADD_SOURCE_MEMBERSHIP
IP_BIND_ADDRESS_NO_PORT IP_BLOCK_SOURCE IP_DROP_SOURCE_MEMBERSHIP IP_FREEBIND IP_PKTINFO IP_RECVERR
IP_RECVORIGDSTADDR IP_RECVTTL IP_UNBLOCK_SOURCE IUTF8 Idler ImpImporter ImpLoader ImportCycleError
Interactive InteractiveConsole Interpolation InterpreterInfo InterpreterPoolExecutor
InvalidStateError InvalidWriteError JANUARY JSONDecoder JULY JUNE January KEEP
LEGACY_TRANSACTION_CONTROL LOAD_CONST LOG_FTP LacksEnter LacksEnterAndExit LacksExit LazyImportType
LegacyInterpolation LibraryLoader LinkFallbackError LiteralString LittleEndianUnion LiveProfiler
LiveProfilerLight LocationInfo LoggerAdapter MAP_32BIT MAP_NORESERVE MAP_STACK MARCH MAX MAXWIDTH
MAX_CACHE_SIZE MAX_CHAINED_EXCEPTION_DEPTH MAY MS_ASYNC MS_INVALIDATE MS_SYNC MacOSXOSAScript
MailmanProxy MessageIDList MetadataNotFound Module Month MultiLoopChildWatcher
MultilineContinuationError NAMED_FLAGS NIL NI_IDN NODEV NOFLAG NOVEMBER NameConstant
NamedTemporaryFile NamespaceLoader Netscape Never NoDefault NoExtraItems NotRequired Num OCTOBER
OP_ENABLE_KTLS OP_LEGACY_SERVER_CONNECT POINTER POP3_SSL POSIX_SPAWN_CLOSEFROM ParamSpec
ParamSpecArgs ParamSpecKwargs ParsingError PathBase PathInfo PatternError Pdb PdbPyReplInput
Pickletools PidfdChildWatcher Placeholder Policy Popen Positions PrettyPrinter ProcessPoolExecutor
ProfilerDump PurePathBase PyCF_ONLY_AST PyCF_OPTIMIZED_AST PyDLL PyStringMap PythonFinalizationError
QUOTE_NOTNULL QUOTE_STRINGS QueueShutDown Quitter Quoter RAND_pseudo_bytes RANGE_NOT_SATISFIABLE
RCDATA_CONTENT_ELEMENTS REORGANIZE RLIM_SAVED_CUR RLIM_SAVED_MAX RWH_WRITE_LIFE_EXTREME
RWH_WRITE_LIFE_LONG RWH_WRITE_LIFE_MEDIUM RWH_WRITE_LIFE_NONE RWH_WRITE_LIFE_NOT_SET
RWH_WRITE_LIFE_SHORT RawConfigParser RawPolicy ReadOnly Reader ReentrantCallError ReferencesHeader
ReprEnum Required Resource ResourceLoader ResourceReader Runner SCHED_DEADLINE SCHED_NORMAL
SEPTEMBER SF_DATALESS SF_FIRMLINK SF_RESTRICTED SF_SETTABLE SIGSTKFLT SIZEOF_TIME_T SMTP_SSL
SO_BINDTOIFINDEX SO_INCOMING_CPU SO_ORIGINAL_DST SPEC_VERSION SQLITE_ABORT SQLITE_ABORT_ROLLBACK
SQLITE_AUTH SQLITE_AUTH_USER SQLITE_BUSY SQLITE_BUSY_RECOVERY SQLITE_BUSY_SNAPSHOT
SQLITE_BUSY_TIMEOUT SQLITE_CANTOPEN SQLITE_CANTOPEN_CONVPATH SQLITE_CANTOPEN_DIRTYWAL
SQLITE_CANTOPEN_FULLPATH SQLITE_CANTOPEN_ISDIR SQLITE_CANTOPEN_NOTEMPDIR SQLITE_CANTOPEN_SYMLINK
SQLITE_CONSTRAINT SQLITE_CONSTRAINT_CHECK SQLITE_CONSTRAINT_COMMITHOOK SQLITE_CONSTRAINT_FOREIGNKEY
SQLITE_CONSTRAINT_FUNCTION SQLITE_CONSTRAINT_NOTNULL SQLITE_CONSTRAINT_PINNED
SQLITE_CONSTRAINT_PRIMARYKEY SQLITE_CONSTRAINT_ROWID SQLITE_CONSTRAINT_TRIGGER
SQLITE_CONSTRAINT_UNIQUE SQLITE_CONSTRAINT_VTAB SQLITE_CORRUPT SQLITE_CORRUPT_INDEX
SQLITE_CORRUPT_SEQUENCE SQLITE_CORRUPT_VTAB SQLITE_DBCONFIG_DEFENSIVE SQLITE_DBCONFIG_DQS_DDL
SQLITE_DBCONFIG_DQS_DML SQLITE_DBCONFIG_ENABLE_FKEY SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER
SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION SQLITE_DBCONFIG_ENABLE_QPSG SQLITE_DBCONFIG_ENABLE_TRIGGER
SQLITE_DBCONFIG_ENABLE_VIEW SQLITE_DBCONFIG_LEGACY_ALTER_TABLE SQLITE_DBCONFIG_LEGACY_FILE_FORMAT
SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE SQLITE_DBCONFIG_RESET_DATABASE SQLITE_DBCONFIG_TRIGGER_EQP
SQLITE_DBCONFIG_TRUSTED_SCHEMA SQLITE_DBCONFIG_WRITABLE_SCHEMA SQLITE_EMPTY SQLITE_ERROR
SQLITE_ERROR_MISSING_COLLSEQ SQLITE_ERROR_RETRY SQLITE_ERROR_SNAPSHOT SQLITE_FORMAT SQLITE_FULL
SQLITE_INTERNAL SQLITE_INTERRUPT SQLITE_IOERR SQLITE_IOERR_ACCESS SQLITE_IOERR_AUTH
SQLITE_IOERR_BEGIN_ATOMIC SQLITE_IOERR_BLOCKED SQLITE_IOERR_CHECKRESERVEDLOCK SQLITE_IOERR_CLOSE
SQLITE_IOERR_COMMIT_ATOMIC SQLITE_IOERR_CONVPATH SQLITE_IOERR_CORRUPTFS SQLITE_IOERR_DATA
SQLITE_IOERR_DELETE SQLITE_IOERR_DELETE_NOENT SQLITE_IOERR_DIR_CLOSE SQLITE_IOERR_DIR_FSYNC
SQLITE_IOERR_FSTAT SQLITE_IOERR_FSYNC SQLITE_IOERR_GETTEMPPATH SQLITE_IOERR_LOCK SQLITE_IOERR_MMAP
SQLITE_IOERR_NOMEM SQLITE_IOERR_RDLOCK SQLITE_IOERR_READ SQLITE_IOERR_ROLLBACK_ATOMIC
SQLITE_IOERR_SEEK SQLITE_IOERR_SHMLOCK SQLITE_IOERR_SHMMAP SQLITE_IOERR_SHMOPEN SQLITE_IOERR_SHMSIZE
SQLITE_IOERR_SHORT_READ SQLITE_IOERR_TRUNCATE SQLITE_IOERR_UNLOCK SQLITE_IOERR_VNODE
SQLITE_IOERR_WRITE SQLITE_KEYWORDS SQLITE_LIMIT_ATTACHED SQLITE_LIMIT_COLUMN
SQLITE_LIMIT_COMPOUND_SELECT SQLITE_LIMIT_EXPR_DEPTH SQLITE_LIMIT_FUNCTION_ARG SQLITE_LIMIT_LENGTH
SQLITE_LIMIT_LIKE_PATTERN_LENGTH SQLITE_LIMIT_SQL_LENGTH SQLITE_LIMIT_TRIGGER_DEPTH
SQLITE_LIMIT_VARIABLE_NUMBER SQLITE_LIMIT_VDBE_OP SQLITE_LIMIT_WORKER_THREADS SQLITE_LOCKED
SQLITE_LOCKED_SHAREDCACHE SQLITE_LOCKED_VTAB SQLITE_MISMATCH SQLITE_MISUSE SQLITE_NOLFS SQLITE_NOMEM
SQLITE_NOTADB SQLITE_NOTFOUND SQLITE_NOTICE SQLITE_NOTICE_RECOVER_ROLLBACK SQLITE_NOTICE_RECOVER_WAL
SQLITE_OK_LOAD_PERMANENTLY SQLITE_OK_SYMLINK SQLITE_PERM SQLITE_PROTOCOL SQLITE_RANGE
SQLITE_READONLY SQLITE_READONLY_CANTINIT SQLITE_READONLY_CANTLOCK SQLITE_READONLY_DBMOVED
SQLITE_READONLY_DIRECTORY SQLITE_READONLY_RECOVERY SQLITE_READONLY_ROLLBACK SQLITE_ROW SQLITE_SCHEMA
SQLITE_TOOBIG SQLITE_WARNING SQLITE_WARNING_AUTOINDEX SRE_FLAG_TEMPLATE SSLAgainErrors SSLProtocol
SSLProtocolState SSL_SHUTDOWN_TIMEOUT STATX_ATTR_APPEND STATX_ATTR_AUTOMOUNT STATX_ATTR_COMPRESSED
STATX_ATTR_DAX STATX_ATTR_ENCRYPTED STATX_ATTR_IMMUTABLE STATX_ATTR_MOUNT_ROOT STATX_ATTR_NODUMP
STATX_ATTR_VERITY STATX_ATTR_WRITE_ATOMIC STDLIB_DIR STORE_GLOBAL STORE_NAME STORE_OPS STRICT
SafeChildWatcher SafeConfigParser SampledStats SelectableGroups Self Server SetPointerType SetProxy
SharedMemory Shelf ShelveError ShutDown SimpleHTTPRequestHandler StartupState StatsLoaderShim
StopTokenizing Str StrEnum StringTestCase SymbolTableType Syntax SysLogHandler T TCP_CC_INFO
TCP_FASTOPEN_CONNECT TCP_FASTOPEN_KEY TCP_FASTOPEN_NO_COOKIE TCP_INQ TCP_MD5SIG TCP_MD5SIG_EXT
TCP_QUEUE_SEQ TCP_REPAIR TCP_REPAIR_OPTIONS TCP_REPAIR_QUEUE TCP_REPAIR_WINDOW TCP_SAVED_SYN
TCP_SAVE_SYN TCP_THIN_DUPACK TCP_THIN_LINEAR_TIMEOUTS TCP_TIMESTAMP TCP_TX_DELAY TCP_ULP
TCP_ZEROCOPY_RECEIVE TEMPLATE TFD_CLOEXEC TFD_NONBLOCK TFD_TIMER_ABSTIME TFD_TIMER_CANCEL_ON_SET
THREAD_JOIN_TIMEOUT TSTRING_END TSTRING_MIDDLE TSTRING_START TarFile Task TaskGroup TemplateStr
TemporaryDirectory TestCM TestObsoleteFunctions TestProgram Test_TextTestResult TextTestResult
TextTestRunner Theme ThemeSection Thread ThreadedChildWatcher ThreadingHTTPSServer ThreadingMixin
ThreadingMock Timeit Timeout Tokenize Traceback TracebackException Translator Traversable
TraversableResources TraversalError TryStar TypeAlias TypeAliasType TypeForm TypeIs TypeVar
TypeVarTuple UF_DATAVAULT UF_SETTABLE UF_TRACKED UNIQUE UNNAMED_SECTION UNPROCESSABLE_CONTENT
URI_TOO_LONG URLSAFE_BASE64_ALPHABET URLopener UTC UU_ALPHABET Union Unittest
UnnamedSectionDisabledError Unpack UnsupportedOperation VMADDR_CID_LOCAL Verbose WARNING
WAVE_FORMAT_EXTENSIBLE WAVE_FORMAT_IEEE_FLOAT WarningMessage WorkerContext Writer Z85_ALPHABET
ZIP_ZSTANDARD ZSTANDARD_VERSION ZipFile _AbstractEventLoopPolicy _Accessor _Anchors _AnyMeta
_AsCompletedIterator _AssertNotWarnsContext _AutoDocstring _BarrierState _BaseConstants
_BaseDefaultEventLoopPolicy _BaseDictProxy _BaseSetProxy _BoundVarianceMixin _BytesIOBuffer
_CLIDemoCalendar _CLIDemoLocaleCalendar _Chunk _ClassFinder _ColorlessTheme _CommentSpec
_DefaultEventLoopPolicy _DeleteDummyThreadOnDel _DeprecateByteStringMeta _DeprecatedGenericAlias
_DeprecatedType _DocTestCaseRunner _DoubleRecursiveWildcardSelector _EntryPointMatch
_ExceptionPrintContext _ExceptionTableEntry _ExceptionTableEntryBase _ExecutableTarget _Extra
_Flavour _FrameInfo _FuncBuilder _GiveupOnSSLSendfile _Globber _GlobberBase _HashedSeq
_IdentityCallable _Immutable _IncompleteInputError _Info _IterationGuard _LazyAnnotationLib _Line
_LiteralSpecialForm _Lock _ModuleTarget _MonitoringTracer _NormalAccessor _NotIterable
_ParentSelector _PasswordLineEditor _PathGlobber _PathInfoBase _PathParents _PdbClient
_PdbInteractiveConsole _PdbServer _PickleUsingNameMixin _PidfdChildWatcher _PlaceholderType
_PointerTypeCache _PosixFlavour _PosixPathInfo _Precedence _PreciseSelector _Quoter _ReadState
_RecursiveWildcardSelector _ResultBase _SSLPipe _ScriptTarget _Selector _Sentinel _ShutdownTheme
_SimpleCData _State _StringGlobber _SubTest _TerminatingSelector _TextTestResult _ThreadHandle
_ThreadSafeHandle _ThreadedChildWatcher _Traceback _TypeFormForm _TypeVarLike _TypedCacheSpecialForm
_TypingEmpty _UnionGenericAliasMeta _Unknown _UnnamedSection _UnpackGenericAlias _Unparser
_WildcardSelector _WindowsFlavour _WindowsPathInfo _WriteBufferStream _ZeroSentinel _ZipTarget
_ZlibDecompressor __annotate__ __class_getitem__ __getstate__ __replace__ __type_params__
__version__ _abc _adapters _android_support _apple_support _ast_Ellipsis _ast_unparse
_bootsubprocess _casefix _clearenv _colorize _common _compiler _completer _compression
_concurrent_tee _constants _context _crypt _del_safe _deprecated_ByteString _deque_iterator
_functional _functools _hmac _incompatible_extension_module_restrictions _interpchannels
_interpqueues _interpreters _ios_support _itertools _layout _legacy _local _math_integer _msi
_netrclex _opcode_metadata _os _parser _path _proto_member _py_warnings _pydatetime _pylong _pyrepl
_remote_debugging _sha2 _sha256 _sha512 _singledispatchmethod_get _suggestions _swapped_struct_meta
_swapped_union_meta _sysconfig _tokenize _types _typing _wmi _zstd a2b_ascii85 a2b_base32 a2b_base64
a2b_base85 a2b_hex a2b_hqx a85decode abc abi_info abort_clients accept activate_stack_trampoline
addDuration add_backslash_continuation add_flag add_flowcontrol_defaults add_note addressof
adler32_combine aifc alignment all_tasks allow_reuse_port always_iterable android_ver annotationlib
append arguments assertAlmostEquals assertDictContainsSubset assertEndsWith assertEquals
assertHasAttr assertIsSubclass assertLogs assertNotAlmostEquals assertNotEndsWith assertNotEquals
assertNotHasAttr assertNotIsSubclass assertNotRegexpMatches assertNotStartsWith assertRaisesRegexp
assertRegexpMatches assertStartsWith assert_ assert_never assert_type asynchat asyncore attach
audioop autocommit autorange b16decode b16encode b2a_ascii85 b2a_base32 b2a_base64 b2a_base85
b2a_hqx b32decode b32encode b32hexdecode b32hexencode b64decode b64encode b85decode b85encode
backend base64mime basename baseopcode baseopname batched bin bind bind_textdomain_codeset binhex
binomialvariate blake2b blake2s blobopen block bucket buffer_updated byref c c_bool c_buffer c_byte
c_char c_char_p c_double c_double_complex c_float c_float_complex c_int c_int_S c_long c_longdouble
c_longdouble_complex c_longlong c_short c_size_t c_ssize_t c_time_t c_ubyte c_uint c_ulong
c_ulonglong c_ushort c_void_p c_voidp c_wchar c_wchar_p cache_from_source cache_info cache_offset
call can_use_pidfd cancel cancelling capture_call_graph cast catch_warnings cbrt cdll cfmakecbreak
cfmakeraw cgi cgitb characters_written charset chdir check_call check_output check_perf
checkgroupname checkline chown chunk cleanup_noop clear clear_overloads client_sigalg close
close_clients colno combine commonprefix compare compile compile_command complete_multiline_names
comprehension compress compress_level compression compute_powers concurrent_tee connect
connect_accepted_socket connect_ex copy copy_info copy_into copy_with copyfile2 copyfileobj
coroutine correlation count crc32_combine create createSocket create_aggregate create_connection
create_datagram_endpoint create_eager_task_factory create_function create_git_ignore_file
create_server create_string_buffer create_subprocess_exec create_subprocess_shell create_task
create_unicode_buffer create_unix_connection create_unix_server create_window_function crypt
curframe_locals current_task d daemon_threads_allowed data_received dataclass dataclass_transform
deactivate_stack_trampoline decolor deepcopy default_content_type default_repeats
default_target_time default_theme default_value deliver_challenge deoptmap deprecated deserialize
detach diagnose dircmp dirname dis disable_current_event disassemble discover disjoint_base
dispatch_opcode display_awaited_by_tasks_table display_awaited_by_tasks_tree distb distutils dllist
doModuleCleanups do_exceptions doc docdata docmodule docother docproperty docroutine dump
dump_c_stack dump_traceback dump_traceback_later dumps dylib_info eager_task_factory enable
enable_load_extension enable_shared_cache encoders end_colno end_lineno end_offset
ensure_different_files ensure_distinct_paths enterAsyncContext enterClassContext enterContext
enterModuleContext errno errorcode errors escape_brackets eval evaluate evaluate_bound
evaluate_constraints evaluate_default evaluate_forward_ref evaluate_value exc_type exc_type_str
exception exec execRcLines exists exit_with_permission_help_text exp2 expand_template expovariate
extend extended_pictographic failIf failIfAlmostEqual failIfEqual failUnless failUnlessAlmostEqual
failUnlessEqual failUnlessRaises feedparser field file file_digest filename filename2 files
filterfalse findTestCases find_first_executable_line find_frozen find_loader find_module flush fma
fmax fmean fmin fork_exec format format_call_graph format_exception_only format_frame_summary
format_help format_usage formatannotation formatargspec formatmonthpage framework_info from_builtin
from_bytes from_callable from_exception from_function from_number from_traceback from_uri fromkeys
fromtimestamp frozendict ftpcache full_match function future_add_to_awaited_by
future_discard_from_awaited_by gauss get getChildren getHandlerByName getHandlerNames
getLevelNamesMapping getTestCaseNames get_buffer get_cells get_child_pids get_child_watcher
get_context get_default_backend get_errno get_executor get_flags get_frozen_object get_gc_stats
get_groups get_identifiers get_info get_instructions get_intrinsic1_descs get_intrinsic2_descs
get_lazy_imports get_lazy_imports_filter get_loader get_nb_ops get_original_bases get_overloads
get_package get_pre_input_hook get_protocol_members get_proxy_response_headers get_sigalgs
get_special_method_names get_specialization_stats get_theme get_type_hints get_unverified_chain
get_verified_chain getargspec getasyncgenlocals getasyncgenstate getatime getconfig getctime getdoc
getencoding getformat getfullargspec gethistoryfile getlimit getmark getmarkers getmembers_static
getmtime getoutput getpass getsize getstatusoutput getunicodeinternedsize glob glob0 glob1
global_enum global_enum_repr global_flag_repr global_str grantpt graph grapheme_cluster_break group
guess_file_type has_arg has_const has_default has_exc has_free has_jump has_local has_name hasarg
hasexc hasjump hasnargs header heading heapify_max heappop_max heappush_max heappushpop_max heapq
heapreplace_max help html5_entities http_error_308 i idle iglob imghdr imp index index_pages
indic_conjunct_break info inject insert install interact interaction interpreter interpreters
interrupt invalidate_caches io ioctl ios_ver ipv6_mapped is_cell is_client_error is_comp_cell
is_comp_iter is_dir is_file is_free_class is_informational is_integer is_junction is_lazy is_none
is_not_none is_protocol is_pseudo is_python_build is_python_process is_redirection is_relative_to
is_remote_debug_enabled is_reserved is_server_error is_stack_trampoline_active is_success is_symlink
is_type_parameter is_valid is_valid_name is_valid_text isabs isdevdrive isjunction iskeyword islink
ismethodwrapper isnormal ispackage isreserved issubnormal isxidcontinue isxidstart iter_graphemes
iterators iterdump java_ver joinpath jump_target k kde kde_random kill_workers label lazy_modules
ldgettext ldngettext lexists lgettext lib2to3 light_profiler_theme line_number linear_regression
link_to listen lngettext load loadTestsFromModule load_extension load_module load_tests loads
localcontext localtime lock locked logAsyncioTasks login_tty loop_factory m magic_open mailcap main
maintype make makeSuite make_dataclass make_parenthesis_pairs make_quoted_pairs makedirs makefile
makelink_with_filter map markcoroutinefunction master_open match match_hostname max_size member
memmove memoryview_at memset merge_entries message mkdir mmap mod_dict mode module_for_loader
module_repr month move move_into msilib multicolumn n name name_from needs_input new nextafter nis
nntplib no_type_check_decorator nonmember noop normalize normalize_pattern normalize_uri
normalvariate normcase on_fork only op oparg open open_spec openssl_md5 openssl_sha1 openssl_sha224
openssl_sha256 openssl_sha384 openssl_sha3_224 openssl_sha3_256 openssl_sha3_384 openssl_sha3_512
openssl_sha512 openssl_shake_128 openssl_shake_256 oplists origin ossaudiodev output_charset
override owner package_to_anchor pager pardir parentlink parentname parse parse_args
parse_message_ids parse_template parser passthrough pathname2url pformat pi pickle_by_enum_name
pickle_by_global_name pickle_super pidfd_send_signal pipes pointer pop positions posix_openpt pp
pprint prefixmatch prepare_context print print_call_graph print_call_subheading print_instructions
print_stack_trace process_cpu_count profiling property ptsname push put py_object pydll pythonapi
quoprimime re read read1 read_bytes read_stringnl read_text readable readers readfp readinto
readinto1 realpath recv recv_into recvfrom recvfrom_into recvmsg recvmsg_into reduce register
register_readline relative_to reload_environ remote_exec remove remove_duplicates remove_flag
reorganize replace report_skip resetlocale resize resolve_name restart_events reveal_type reverse
rglob rlcompleter rlecode_hqx rledecode_hqx rule run run_test s samefile samestat save_method_args
scanstring section seekable send sendall sendfile sendmsg sendmsg_afalg sendto sentinel serialize
serialize_iterator server_sigalg set set_authorizer set_child_watcher set_ciphersuites
set_client_sigalgs set_convenience_variable set_default_backend set_enterframe set_errno set_flags
set_forkserver_preload set_groups set_info set_inheritable set_lazy_imports set_lazy_imports_filter
set_loader set_name set_output_charset set_package set_progress_handler set_psk_client_callback
set_psk_server_callback set_server_sigalgs set_stepinstr set_theme set_trace set_trace_async
set_trace_callback setannotation setconfig setformat setlimit setmark setns setprofile_all_threads
settrace_all_threads share show_flag_values showsyntaxerror shuffle shutdown
shutdown_default_executor signature signbit simple sizeof slave_open smtpd sndhdr sock_recvfrom
sock_recvfrom_into sock_sendto sort source_to_code spec_op specialized split splitdrive splitext
splitroot spwd sqlite3 sre_compile sre_constants sre_parse ssl_version standalone_month_abbr
standalone_month_name start_joinable_thread start_offset start_tls start_trace starttls
stats_factory stem stls stop_trace strerror strftime string_at strptime subtype suffix suffixed_err
suffixes sumprod sunau supports_strict_parsing symbol symbols_ symtable synchronized_iterator t
take_bytes taskgroups tcgetwinsize tcsetwinsize telnetlib template templatelib terminate_broken
terminate_workers test testGetDescriptionWithMultiLineDocstring
testGetDescriptionWithOneLineDocstring testGetDescriptionWithoutDocstring
testGetDuplicatedNestedSubTestDescriptionWithoutDocstring
testGetNestedSubTestDescriptionWithoutDocstring testGetSubTestDescriptionForFalsyValues
testGetSubTestDescriptionWithMultiLineDocstring testGetSubTestDescriptionWithOneLineDocstring
testGetSubTestDescriptionWithoutDocstring testGetSubTestDescriptionWithoutDocstringAndParams test_6
test_X test_autospec_classmethod_signature test_autospec_signature_classmethod
test_autospec_signature_staticmethod test_autospec_staticmethod_signature test_bool_from_address
test_char_p test_deprecation_of_return_val_from_test test_discovery_from_dotted_namespace_packages
test_dyld_find test_dylib_info test_enterAsyncContext test_enterAsyncContext_arg_errors
test_enterClassContext test_enterClassContext_arg_errors test_enterContext
test_enterContext_arg_errors test_enterModuleContext test_enterModuleContext_arg_errors
test_framework_info test_info test_loadTestsFromModule__TestCase_subclass_internals
test_loadTestsFromTestCase__from_FunctionTestCase test_loadTestsFromTestCase__from_TestCase
test_perf test_propertymock_bare test_propertymock_side_effect test_setup_get_event_loop
test_struct_field_alignment test_struct_fields_1 test_struct_fields_2
test_struct_fields_unsupported_byte_order test_subclass_creation
test_union_fields_unsupported_byte_order test_union_struct test_valid_ranges theme_no_color timeout
timeout_at timeouts timerfd_create timerfd_gettime timerfd_gettime_ns timerfd_settime
timerfd_settime_ns to_bytes tomllib tools topic translate translate_pattern translation type_param
types u uncancel unhexlify unified_diff unique_everseen unlockpt unshare url2pathname urldefrag
urlopen urlparse urlsafe_b64decode urlsafe_b64encode urlsplit urlunparse urlunsplit usageExit
user_opcode uspace utils uu uuid6 uuid7 uuid8 v validate_header_name vals_sorted_by_key value verify
verify_generated_headers version version_info vfsopen vfspath view_types visit_Constant walk warn
withRepeats with_segments wrap_socket wrap_spec writable write_results writerow writerows wstring_at
x xdrlib z85decode z85encode zstd_available zstopen
"""
