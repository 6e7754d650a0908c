#include "lib/crs/crs.h"

#include <cpl_string.h>

#include <numbers>

#include "core/common/error.h"
#include "driver/schema_conversion.h"
#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

std::shared_ptr<OGRSpatialReference> own(OGRSpatialReference* crs) {
  return {crs, driver::Release()};
}

std::shared_ptr<OGRSpatialReference> blank_crs() {
  auto crs = own(new OGRSpatialReference());
  crs->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

// A number in the CRS's PROJ string, which shows some parameters that WKT 1 has no name for.
std::optional<double> proj_parameter(const OGRSpatialReference& crs, std::string_view name) {
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  char* text = nullptr;
  crs.exportToProj4(&text);
  const std::unique_ptr<char, decltype(&VSIFree)> owner(text, VSIFree);
  const CPLStringList words(CSLTokenizeString(text));
  const char* value = words.FetchNameValue(cat('+', name).c_str());
  return value != nullptr ? parse_number(value) : std::nullopt;
}

// The middle of the range into which PROJ takes a CRS's longitudes, if the CRS says.
std::optional<double> longitude_wrap(const OGRSpatialReference& crs) {
  if (crs.IsGeographic() == 0 || crs.GetAuthorityCode(nullptr) != nullptr) return std::nullopt;
  return proj_parameter(crs, "lon_wrap");
}

int epsg_code_named(const std::string& name) {
  const auto context = make_proj_context();
  const PJ_TYPE type = PJ_TYPE_PROJECTED_CRS;
  const ProjPtr<PJ_OBJ_LIST> found(
      proj_create_from_name(context.get(), "EPSG", name.c_str(), &type, 1, FALSE, 1, nullptr));
  if (!found || proj_list_get_count(found.get()) == 0) return 0;
  const ProjPtr<PJ> crs(proj_list_get(context.get(), found.get(), 0));
  return static_cast<int>(CPLAtoGIntBig(proj_get_id_code(crs.get(), 0)));
}

}  // namespace

ProjPtr<PJ_CONTEXT> make_proj_context() {
  ProjPtr<PJ_CONTEXT> context(proj_context_create());
  if (!context) throw std::bad_alloc();
  proj_log_level(context.get(), PJ_LOG_NONE);
  const CPLStringList paths(OSRGetPROJSearchPaths());
  if (!paths.empty()) proj_context_set_search_paths(context.get(), paths.size(), paths.List());
  proj_context_set_enable_network(context.get(), OSRGetPROJEnableNetwork());
  return context;
}

Crs parse_crs(const std::string& text, std::string_view flag) {
  const ErrorTrap trap;
  auto crs = blank_crs();
  // GDAL reads an epoch only after a code, and only from 3.8 on.
  const std::size_t at = text.rfind('@');
  const bool may_have_epoch = at != std::string::npos && at > 0 && text[at - 1] != '=';
  const std::optional<double> epoch =
      may_have_epoch ? parse_number(text.substr(at + 1)) : std::nullopt;
  if (crs->SetFromUserInput(text.substr(0, epoch ? at : text.size()).c_str()) != OGRERR_NONE ||
      crs->IsEmpty()) {
    throw UsageError(flag, " ", text,
                     ": this is not a CRS that PROJ knows. Give a code such as EPSG:26917, WKT or "
                     "a PROJ string");
  }
  if (epoch) crs->SetCoordinateEpoch(*epoch);
  return crs;
}

Crs copy_crs(const OGRSpatialReference* crs) {
  return crs == nullptr || crs->IsEmpty() ? nullptr : own(crs->Clone());
}

bool is_undefined(const Crs& crs) {
  if (!crs) return true;
  // Whole names, because pyproj calls any real CRS that has no name "undefined".
  const char* name = crs->GetName();
  return name != nullptr &&
         (EQUAL(name, "Undefined geographic SRS") || EQUAL(name, "Undefined Cartesian SRS") ||
          EQUAL(name, "Undefined SRS"));
}

Crs in_raster_order(const Crs& crs) {
  if (!crs) return nullptr;
  const auto turned = own(crs->Clone());
  turned->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return turned->GetDataAxisToSRSAxisMapping() == crs->GetDataAxisToSRSAxisMapping() ? crs : turned;
}

bool same_crs(const OGRSpatialReference& a, const OGRSpatialReference& b) {
  if (&a == &b) return true;
  if (a.IsGeographic() != 0 && b.IsGeographic() != 0 && longitude_wrap(a) != longitude_wrap(b))
    return false;
  if (a.IsSame(&b) != 0) return true;
  // EPSG:4326 and OGC:CRS84, say: the axes are declared in opposite orders, but the data's are
  // alike.
  const char* const options[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                 "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", nullptr};
  return x_is_longitude(a) && x_is_longitude(b) && a.IsSame(&b, options) != 0;
}

bool differ_only_in_heights(const OGRSpatialReference& a, const OGRSpatialReference& b) {
  if (a.GetAxesCount() + b.GetAxesCount() != 2 + 3) return false;
  const auto flat = own((a.GetAxesCount() == 3 ? a : b).Clone());
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  return flat->DemoteTo2D(nullptr) == OGRERR_NONE && same_crs(*flat, a.GetAxesCount() == 3 ? b : a);
}

std::string identity_of(const OGRSpatialReference* crs) {
  return identity_of(driver::to_crs(crs));
}

std::string identity_of(const format::Crs& stored) {
  return stored.wkt.empty() ? ""
                            : cat(stored.wkt, join(stored.axis_mapping, ","), '@', stored.epoch);
}

std::string describe(const OGRSpatialReference* crs) {
  if (crs == nullptr) return "no CRS";
  const char* authority = crs->GetAuthorityName(nullptr);
  const char* code = crs->GetAuthorityCode(nullptr);
  const std::string name = crs->GetName() != nullptr ? crs->GetName() : "unknown";
  if (authority != nullptr && code != nullptr) return cat(authority, ':', code, " (", name, ')');
  return name == "unknown" ? "an unnamed CRS" : name;
}

bool x_is_longitude(const OGRSpatialReference& crs) {
  if (crs.IsGeographic() == 0) return false;
  const std::vector<int>& mapping = crs.GetDataAxisToSRSAxisMapping();
  OGRAxisOrientation direction = OAO_East;
  crs.GetAxis(nullptr, mapping.empty() ? 0 : std::abs(mapping[0]) - 1, &direction);
  return direction == OAO_East || direction == OAO_West;
}

double full_turn(const OGRSpatialReference& crs) {
  const double turn = 2 * std::numbers::pi / crs.GetAngularUnits();
  return std::abs(turn - std::round(turn)) < 1e-9 ? std::round(turn) : turn;
}

double central_meridian(const OGRSpatialReference& crs) {
  return proj_parameter(crs, "lon_0")
      .value_or(crs.GetNormProjParm(SRS_PP_CENTRAL_MERIDIAN,
                                    crs.GetNormProjParm(SRS_PP_LONGITUDE_OF_CENTER, 0)));
}

double metres_per_unit(const OGRSpatialReference& crs) {
  return crs.IsGeographic() != 0 ? crs.GetAngularUnits() * crs.GetSemiMajor()
                                 : crs.GetLinearUnits();
}

Crs geographic_base(const OGRSpatialReference& crs) {
  if (crs.IsGeographic() == 0 && crs.IsProjected() == 0) return nullptr;
  auto base = own(crs.CloneGeogCS());
  if (base->GetAxesCount() == 3) base->DemoteTo2D(nullptr);
  base->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  base->SetCoordinateEpoch(crs.GetCoordinateEpoch());
  return base;
}

Crs utm_zone_at(const OGRSpatialReference& geographic, Point degrees) {
  const int zone =
      static_cast<int>(std::floor((std::remainder(degrees.x, 360) + 180) / 6)) % 60 + 1;
  const bool north = degrees.y >= 0;
  const std::string name = cat(geographic.GetName(), " / UTM zone ", zone, north ? 'N' : 'S');
  auto built = blank_crs();
  built->CopyGeogCSFrom(&geographic);
  if (geographic.GetInvFlattening() == 0) {
    const int meridian = 6 * zone - 183;
    built->SetTM(0, meridian, 1, 0, 0);
    built->SetProjCS(cat("Transverse Mercator on longitude ", meridian).c_str());
    return built;
  }
  built->SetUTM(zone, static_cast<int>(north));
  built->SetProjCS(name.c_str());

  const ErrorTrap quiet;
  // GDAL knows the commonest families without the search by name, which reads a whole table.
  const auto probe = own(built->Clone());
  const char* known =
      probe->AutoIdentifyEPSG() == OGRERR_NONE ? probe->GetAuthorityCode(nullptr) : nullptr;
  const int code =
      known != nullptr ? static_cast<int>(CPLAtoGIntBig(known)) : epsg_code_named(name);
  auto official = blank_crs();
  int official_north = FALSE;
  const bool usable = code != 0 && official->importFromEPSG(code) == OGRERR_NONE &&
                      official->GetUTMZone(&official_north) == zone &&
                      (official_north != 0) == north && official->IsSameGeogCS(built.get()) != 0;
  auto& chosen = usable ? official : built;
  chosen->SetCoordinateEpoch(geographic.GetCoordinateEpoch());
  return chosen;
}

std::optional<Box> transform_bounds(const Box& box, const OGRSpatialReference& from,
                                    const OGRSpatialReference& to) {
  if (same_crs(from, to)) return box;
  constexpr int kPointsPerSide = 255;
  const ErrorTrap quiet;
  const std::unique_ptr<OGRCoordinateTransformation> transformation(
      OGRCreateCoordinateTransformation(&from, &to));
  Box out;
  if (!transformation ||
      transformation->TransformBounds(box.x.min, box.y.min, box.x.max, box.y.max, &out.x.min,
                                      &out.y.min, &out.x.max, &out.y.max, kPointsPerSide) == 0) {
    return std::nullopt;
  }
  return is_finite({out.x.min, out.y.min}) && is_finite({out.x.max, out.y.max}) ? std::optional(out)
                                                                                : std::nullopt;
}

}  // namespace spt
