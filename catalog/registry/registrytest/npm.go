package registrytest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// npmRelease is a package and its entry in the registry's list of versions.
type npmRelease struct {
	Package
	entry object
}

// PublishNPM packs and lists releases, in order.
func (s *Server) PublishNPM(packages ...Package) {
	for _, p := range packages {
		files := map[string]string{"package.json": manifest(p)}
		maps.Copy(files, p.Files)
		var entry object
		tarball, err := pack(files)
		if err := errors.Join(err, json.Unmarshal([]byte(files["package.json"]), &entry)); err != nil {
			s.t.Fatalf("publishing %s@%s: %v", p.Name, p.Version, err)
			return
		}
		address := "/" + p.Name + "/-/" + path.Base(p.Name) + "-" + p.Version + ".tgz"
		sum := sha512.Sum512(tarball)
		entry["dist"] = object{"tarball": s.URL + address, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		if p.Deprecated != "" {
			entry["deprecated"] = p.Deprecated
		}
		if len(p.Scripts) > 0 {
			entry["hasInstallScript"] = true
		}
		s.mu.Lock()
		s.tarballs[address] = tarball
		s.npm[p.Name] = append(s.npm[p.Name], npmRelease{p, entry})
		s.mu.Unlock()
	}
}

// PublishInstalled publishes the package of a program that npm install --global
// has linked, with its dependencies bundled, and gives its version.
func (s *Server) PublishInstalled(program string) string {
	dir, err := packageOf(program)
	if err != nil {
		s.t.Fatalf("publishing %s: %v", program, err)
		return ""
	}
	files, tree := map[string]string{}, os.DirFS(dir)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files[name] = string(data)
		return err
	})
	var fields object
	if err := errors.Join(err, json.Unmarshal([]byte(files["package.json"]), &fields)); err != nil {
		s.t.Fatalf("publishing %s: %v", dir, err)
		return ""
	}
	name, _ := fields["name"].(string)
	version, _ := fields["version"].(string)
	dependencies, _ := fields["dependencies"].(object)
	fields["bundleDependencies"] = slices.Sorted(maps.Keys(dependencies))
	files["package.json"] = string(encode(fields))
	s.PublishNPM(Package{Name: name, Version: version, Files: files})
	return version
}

func packageOf(program string) (string, error) {
	dir, err := filepath.EvalSymlinks(program)
	for err == nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
			return dir, nil
		}
	}
	return "", cmp.Or(err, errors.New("it is in no npm package"))
}

func manifest(p Package) string {
	fields := object{"name": p.Name, "version": p.Version}
	tables := map[string]map[string]string{"bin": p.Bin, "dependencies": p.Dependencies, "scripts": p.Scripts}
	for name, value := range tables {
		if len(value) > 0 {
			fields[name] = value
		}
	}
	return string(encode(fields))
}

func pack(files map[string]string) ([]byte, error) {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name]))}
		if strings.HasPrefix(files[name], "#!") {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write([]byte(files[name])); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}

// packument has dates only in its full form, as on npmjs.com.
func packument(releases []npmRelease, full bool) object {
	tags, versions, dates := object{}, object{}, object{}
	for _, r := range releases {
		tags[cmp.Or(r.Tag, "latest")], versions[r.Version] = r.Version, r.entry
		if full && !r.Published.IsZero() {
			dates[r.Version] = r.Published
		}
	}
	return object{"name": releases[0].Name, "dist-tags": tags, "versions": versions, "time": dates}
}
